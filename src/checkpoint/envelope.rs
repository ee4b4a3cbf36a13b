//! What every format shares: a signature and the format's number, a zstd stream, then the file's length and checksum.

use crate::error::{Error, Result};
use crate::output::PendingFile;
use crate::sim::state::{Reader, Writer};
use crate::world::CHECKPOINT_SIGNATURE as SIGNATURE;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom, Write};
use std::path::Path;

const FORMAT: u32 = 1;
const HEAD: u64 = SIGNATURE.len() as u64 + 4;
const TAIL: u64 = 8 + blake3::OUT_LEN as u64;
/// Fields of floats shrink hardly more at higher levels, and take far longer.
const COMPRESSION: i32 = 1;

struct Hashing<'a> {
    file: &'a mut dyn Write,
    hasher: blake3::Hasher,
}

impl Write for Hashing<'_> {
    fn write(&mut self, bytes: &[u8]) -> std::io::Result<usize> {
        self.file.write_all(bytes)?;
        self.hasher.update(bytes);
        Ok(bytes.len())
    }

    fn flush(&mut self) -> std::io::Result<()> {
        self.file.flush()
    }
}

/// Replaces the file at `path` in one step, once all that `fill` writes is on the disk.
pub fn write(path: &Path, fill: impl FnOnce(&mut Writer) -> Result<()>) -> Result<()> {
    let (mut file, unwritable) = (PendingFile::create_tidily(path)?, Error::writing(path));
    let mut out = Hashing { file: file.writer(), hasher: blake3::Hasher::new() };
    out.write_all(&[&SIGNATURE[..], &FORMAT.to_le_bytes()].concat()).map_err(&unwritable)?;
    let mut packer = zstd::Encoder::new(out, COMPRESSION).map_err(&unwritable)?;
    fill(&mut Writer { stream: &mut packer, path })?;
    let mut out = packer.finish().map_err(&unwritable)?;
    out.write_all(&(out.hasher.count() + TAIL).to_le_bytes()).map_err(&unwritable)?;
    out.file.write_all(out.hasher.finalize().as_bytes()).map_err(&unwritable)?;
    file.commit()
}

/// Checks the whole file before any of it is believed.
pub fn open(path: &Path) -> Result<Reader> {
    let refuse = |cause: std::io::Error| Error::Input(format!("cannot resume from `{}`: {cause}", path.display()));
    let stream = File::open(path).and_then(verified).and_then(zstd::Decoder::new).map_err(refuse)?;
    Ok(Reader { stream: Box::new(stream), path: path.into() })
}

/// The compressed part of a file that is whole.
fn verified(mut file: File) -> std::io::Result<std::io::Take<File>> {
    let fail = |cause: &str| Err(std::io::Error::other(cause));
    let (length, mut head) = (file.metadata()?.len(), Vec::new());
    (&file).take(HEAD).read_to_end(&mut head)?;
    if head.is_empty() {
        return fail("it is empty");
    }
    if !head.iter().zip(SIGNATURE).all(|(found, expected)| found == expected) {
        return fail("it is not a Scentfield checkpoint, or its start is damaged");
    }
    let (mut stated, mut checksum) = ([0; 8], [0; blake3::OUT_LEN]);
    if length >= HEAD + TAIL {
        file.seek(SeekFrom::Start(length - TAIL))?;
        file.read_exact(&mut stated)?;
        file.read_exact(&mut checksum)?;
    }
    if u64::from_le_bytes(stated) != length {
        return fail(&format!("it is truncated or damaged: after {length} bytes it does not end as a checkpoint does"));
    }
    file.rewind()?;
    if blake3::Hasher::new().update_reader((&file).take(length - checksum.len() as u64))?.finalize() != checksum {
        return fail("it is damaged or has been altered: its checksum does not match");
    }
    if head[SIGNATURE.len()..] != FORMAT.to_le_bytes() {
        let format: u32 = bytemuck::pod_read_unaligned(&head[SIGNATURE.len()..]);
        return fail(&format!("it has format {format}, and this release reads up to format {FORMAT}; use a newer one"));
    }
    file.seek(SeekFrom::Start(HEAD))?;
    Ok(file.take(length - HEAD - TAIL))
}
