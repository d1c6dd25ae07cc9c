//! Values that travel between machines through code that does not know their type.

use mrsql_base::{Error, Result};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

/// A serialised value. Each format sends its own state this way, so no enum has to list the formats.
#[derive(Serialize, Deserialize)]
pub struct Packed(Vec<u8>);

impl Packed {
    /// Serialises a value.
    pub fn new(value: &impl Serialize) -> Result<Packed> {
        let bytes = postcard::to_stdvec(value).map_err(Error::internal)?;
        Ok(Packed(bytes))
    }

    /// The value, which must be asked for in the type that it was packed from.
    pub fn unpack<T: DeserializeOwned>(&self) -> Result<T> {
        postcard::from_bytes(&self.0).map_err(Error::internal)
    }
}
