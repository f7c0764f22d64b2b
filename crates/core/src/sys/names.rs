//! File names as text, also those that are not UTF-8.
//!
//! A byte that is not valid becomes one of the last 256 characters of Unicode, which are private.

use std::ffi::OsString;
use std::os::unix::ffi::OsStringExt;

const FIRST_STAND_IN: u32 = 0x10_FF00;

/// Makes a name into text from which [`to_os`] gets the same bytes back.
pub fn from_bytes(name: &[u8]) -> String {
    let mut text = String::with_capacity(name.len());
    for chunk in name.utf8_chunks() {
        for c in chunk.valid().chars() {
            match byte_of(c) {
                Some(_) => text.extend(c.to_string().bytes().filter_map(stand_in)),
                None => text.push(c),
            }
        }
        text.extend(chunk.invalid().iter().copied().filter_map(stand_in));
    }
    text
}

fn stand_in(byte: u8) -> Option<char> {
    char::from_u32(FIRST_STAND_IN + u32::from(byte))
}

/// The byte for which a character stands, if it does.
pub fn byte_of(c: char) -> Option<u8> {
    u32::from(c).checked_sub(FIRST_STAND_IN)?.try_into().ok()
}

/// The name as the system has it.
pub fn to_os(name: &str) -> OsString {
    let mut bytes = Vec::with_capacity(name.len());
    for c in name.chars() {
        match byte_of(c) {
            Some(byte) => bytes.push(byte),
            None => bytes.extend(c.encode_utf8(&mut [0; 4]).as_bytes()),
        }
    }
    OsString::from_vec(bytes)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_bytes_come_back() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let bytes: Vec<u8> = (0..random.usize(..12)).map(|_| random.u8(..)).collect();
            let text = from_bytes(&bytes);
            assert_eq!(text.as_bytes() == bytes, str::from_utf8(&bytes).is_ok());
            assert_eq!(to_os(&text).into_vec(), bytes);
        }
    }
}
