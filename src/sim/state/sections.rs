//! A stream of named sections: the length of the name in 4 bytes, the name, the length of the contents in 8 bytes,
//! and the contents. Numbers are little-endian.

use crate::error::{Error, Result};
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

pub struct Writer<'a> {
    pub stream: &'a mut dyn Write,
    /// For messages.
    pub path: &'a Path,
}

impl Writer<'_> {
    /// Starts a section, which must then be given just `length` bytes.
    pub fn begin(&mut self, name: &str, length: u64) -> Result<()> {
        self.bytes(&[&(name.len() as u32).to_le_bytes(), name.as_bytes(), &length.to_le_bytes()].concat())
    }

    pub fn bytes(&mut self, bytes: &[u8]) -> Result<()> {
        self.stream.write_all(bytes).map_err(Error::writing(self.path))
    }

    pub fn words(&mut self, words: &[u32]) -> Result<()> {
        const { assert!(cfg!(target_endian = "little")) };
        self.bytes(bytemuck::cast_slice(words))
    }

    pub fn section(&mut self, name: &str, bytes: &[u8]) -> Result<()> {
        self.begin(name, bytes.len() as u64).and_then(|()| self.bytes(bytes))
    }

    pub fn json(&mut self, name: &str, value: &impl Serialize) -> Result<()> {
        self.section(name, &serde_json::to_vec(value).map_err(|cause| Error::writing(self.path)(cause.into()))?)
    }
}

pub struct Reader {
    pub stream: Box<dyn Read + Send>,
    /// For messages.
    pub path: PathBuf,
}

impl Reader {
    pub fn refuse(&self, cause: impl std::fmt::Display) -> Error {
        Error::Input(format!("cannot resume from `{}`: {cause}", self.path.display()))
    }

    /// Starts the next section, which must be `name`, and gives its length.
    pub fn begin(&mut self, name: &str) -> Result<u64> {
        let (mut short, mut long) = ([0; 4], [0; 8]);
        self.bytes(&mut short)?;
        let found = self.take(u32::from_le_bytes(short).into())?;
        if found != name.as_bytes() {
            return Err(
                self.refuse(format!("it has `{}` where this world needs `{name}`", String::from_utf8_lossy(&found)))
            );
        }
        self.bytes(&mut long).map(|()| u64::from_le_bytes(long))
    }

    /// Like [`Self::begin`], for a section whose length is known.
    pub fn expect(&mut self, name: &str, length: u64) -> Result<()> {
        match self.begin(name)? {
            found if found == length => Ok(()),
            found => Err(self.refuse(format!("its `{name}` has {found} bytes, where this world needs {length}"))),
        }
    }

    pub fn bytes(&mut self, bytes: &mut [u8]) -> Result<()> {
        self.stream.read_exact(bytes).map_err(|cause| self.refuse(cause))
    }

    pub fn words(&mut self, words: &mut [u32]) -> Result<()> {
        self.bytes(bytemuck::cast_slice_mut(words))
    }

    /// Grows as it reads, so a wrong length is an error and not an allocation.
    fn take(&mut self, length: u64) -> Result<Vec<u8>> {
        let mut bytes = Vec::new();
        self.stream.by_ref().take(length).read_to_end(&mut bytes).map_err(|cause| self.refuse(cause))?;
        if bytes.len() as u64 == length { Ok(bytes) } else { Err(self.refuse("it ends too soon")) }
    }

    pub fn section(&mut self, name: &str) -> Result<Vec<u8>> {
        let length = self.begin(name)?;
        self.take(length)
    }

    pub fn json<T: DeserializeOwned>(&mut self, name: &str) -> Result<T> {
        serde_json::from_slice(&self.section(name)?).map_err(|cause| self.refuse(format!("in its `{name}`: {cause}")))
    }
}
