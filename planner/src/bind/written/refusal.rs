//! Refuses syntax that the parser accepts and mrsql has no meaning for.

use crate::{Error, Result};

/// Fails with "`syntax` is not supported" if the user wrote it.
pub fn refuse_if(is_written: bool, syntax: &str) -> Result<()> {
    if is_written {
        return Err(Error::unsupported(syntax));
    }
    Ok(())
}
