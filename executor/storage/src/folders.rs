//! The names in Hive's layout of a job's output: `key=value` folders, and a marker of success.

/// What Hive writes for NULL in a folder's name.
pub const NULL_FOLDER: &str = "__HIVE_DEFAULT_PARTITION__";
/// The empty file that tells other programs that a folder is complete.
pub const SUCCESS: &str = "_SUCCESS";

/// The characters that Hive escapes, and `+`, which some readers take for a space.
const SPECIAL: &str = "\"#%'*/:=?\\{}[]^+";

/// A key or a value as part of a folder's name. It cannot lead out of the folder, hide it, or be
/// taken for NULL.
pub fn escaped(text: &str) -> String {
    let misleads_at_start = text.starts_with('.') || text == NULL_FOLDER;
    let mut name = String::with_capacity(text.len());
    for (offset, letter) in text.char_indices() {
        let is_special = letter.is_ascii_control() || SPECIAL.contains(letter);
        if is_special || (offset == 0 && misleads_at_start) {
            name += &format!("%{:02X}", letter as u8);
        } else {
            name.push(letter);
        }
    }
    name
}
