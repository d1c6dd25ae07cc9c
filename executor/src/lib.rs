mod column; mod error; mod eval; mod functions; mod json; mod operators{pub mod key_table; pub mod order;}
pub use error::{Error, ErrorKind, Result};
