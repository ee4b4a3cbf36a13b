//! Reading a file within a limit, and its bytes as text.

use std::io::{Error, ErrorKind, Read, Result};
use std::path::Path;

/// Parsing a world file takes many times its size. A large map belongs in a file of its own.
const LARGEST_WORLD: u64 = 64 << 20;
const LARGEST_SIDE_FILE: u64 = 1 << 30;
/// Room for the largest field, in 64-bit numbers.
const LARGEST_NPY: u64 = 8 << 30;
/// A device or a pipe has no length, and may have no end.
const LONGEST_STREAM: u64 = 64 << 20;

pub const CHECKPOINT_SIGNATURE: &[u8; 12] = b"Scentfield\r\n";

pub fn read_world(path: &Path) -> Result<String> {
    match read(path, LARGEST_WORLD)? {
        bytes if bytes.starts_with(CHECKPOINT_SIGNATURE) => {
            Err(Error::other("it is a checkpoint; open it with --resume"))
        }
        bytes => as_text(&bytes),
    }
}

pub fn read_side_file(path: &Path) -> Result<Vec<u8>> {
    let is_npy = path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("npy"));
    read(path, if is_npy { LARGEST_NPY } else { LARGEST_SIDE_FILE })
}

fn read(path: &Path, most: u64) -> Result<Vec<u8>> {
    let (file, mut bytes) = (std::fs::File::open(path)?, Vec::new());
    let found = file.metadata()?;
    let (most, what) = if found.is_file() { (most, "") } else { (LONGEST_STREAM, " for a pipe or a device") };
    if found.len() <= most {
        bytes.try_reserve_exact(found.len() as usize)?;
        if file.take(most + 1).read_to_end(&mut bytes)? as u64 <= most {
            return Ok(bytes);
        }
    }
    let limit = if most < 1 << 30 { format!("{} MiB", most >> 20) } else { format!("{} GiB", most >> 30) };
    Err(Error::other(format!("it is larger than the limit of {limit}{what}")))
}

/// UTF-8 text, without its byte-order mark.
pub fn as_text(bytes: &[u8]) -> Result<String> {
    let text = str::from_utf8(bytes).map_err(|error| {
        let line = bytes[..error.valid_up_to()].split(|byte| *byte == b'\n').count();
        Error::new(ErrorKind::InvalidData, format!("line {line} is not UTF-8 text; save the file as UTF-8"))
    })?;
    Ok(text.strip_prefix('\u{feff}').unwrap_or(text).into())
}
