//! The rows of `metrics.csv` and `calendar.csv`. They gather in files with no name, which no way of ending leaves behind.

use super::results::{as_text, write_row};
use crate::error::{Error, Result};
use crate::model::Model;
use crate::sim::Progress;
use std::io::{BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Take, Write};
use std::path::{Path, PathBuf};
use tempfile::SpooledTempFile;

/// A longer log goes to the disk.
const MOST_IN_MEMORY: usize = 8 << 20;

const METRICS: &str = "metrics.csv";
const CALENDAR: &str = "calendar.csv";

pub struct Logs {
    folder: PathBuf,
    metrics: Log,
    /// None for a world with no schedule.
    calendar: Option<Log>,
}

struct Log {
    name: &'static str,
    header: String,
    rows: BufWriter<SpooledTempFile>,
}

/// Somewhere to keep rows, which overflows into `folder`.
pub(crate) fn spool(folder: &Path) -> SpooledTempFile {
    tempfile::spooled_tempfile_in(MOST_IN_MEMORY, folder)
}

impl Logs {
    /// `folder` must exist.
    pub fn new(folder: &Path, model: &Model) -> Result<Self> {
        let log = |name, columns: Vec<&str>| {
            let header = ["tick"].into_iter().chain(columns).collect::<Vec<_>>().join(",");
            let mut rows = BufWriter::new(spool(folder));
            writeln!(rows, "{header}").map(|()| Log { name, header, rows }).map_err(Error::writing(folder))
        };
        Ok(Self {
            folder: folder.into(),
            metrics: log(METRICS, model.metrics.iter().map(|metric| metric.name.as_str()).collect())?,
            calendar: (!model.schedule.is_empty())
                .then(|| log(CALENDAR, vec!["time", "name", "due", "outcome"]))
                .transpose()?,
        })
    }

    fn each(&mut self) -> impl Iterator<Item = &mut Log> {
        std::iter::once(&mut self.metrics).chain(&mut self.calendar)
    }

    /// For a run that resumes at `tick`: takes the earlier rows from each log that `find` has under its name, if it
    /// has the same columns. Gives whether there were any.
    pub fn inherit<R: Read>(&mut self, tick: u32, mut find: impl FnMut(&str) -> Option<R>) -> Result<bool> {
        let (folder, mut has_any) = (self.folder.clone(), false);
        for log in self.each() {
            let Some(mut lines) = find(log.name).map(|earlier| BufReader::new(earlier).lines()) else { continue };
            if lines.next().and_then(std::io::Result::ok).is_none_or(|header| header != log.header) {
                continue;
            }
            // The run gives the metrics of `tick` again, unless they were taken only because it was the last.
            let end = tick + u32::from(log.name == CALENDAR);
            let mut copy = |line: String| {
                let is_earlier = line.split(',').next().and_then(|at| at.parse().ok()).is_some_and(|at: u32| at < end);
                has_any |= is_earlier;
                if is_earlier { writeln!(log.rows, "{line}") } else { Ok(()) }
            };
            lines.try_for_each(|line| copy(line?)).map_err(Error::writing(&folder.join(log.name)))?;
        }
        Ok(has_any)
    }

    pub fn add(&mut self, model: &Model, progress: &Progress) -> Result<()> {
        let mut samples = progress.samples.iter();
        let mut result = samples.try_for_each(|sample| write_row(&mut self.metrics.rows, sample.tick, &sample.values));
        if let (Ok(()), Some(calendar)) = (&result, &mut self.calendar) {
            result = progress.events.iter().try_for_each(|event| {
                let name = as_text(&model.schedule[event.entry].script.name);
                let outcome = if event.is_dropped { "dropped" } else { "ran" };
                let cells = [model.clock.show(event.time), name, model.clock.show(event.due), outcome.into()];
                write_row(&mut calendar.rows, event.tick, cells)
            });
        }
        result.map_err(Error::writing(&self.folder))
    }

    pub(crate) fn names(&mut self) -> Vec<&'static str> {
        self.each().map(|log| log.name).collect()
    }

    /// Has `visit` read each log so far, by name.
    pub(crate) fn read(&mut self, mut visit: impl FnMut(&str, Take<&mut SpooledTempFile>) -> Result<()>) -> Result<()> {
        let folder = self.folder.clone();
        let unwritable = Error::writing(&folder);
        self.each().try_for_each(|log| {
            let length = log.rows.seek(SeekFrom::End(0)).map_err(&unwritable)?;
            log.rows.rewind().map_err(&unwritable)?;
            let visited = visit(log.name, log.rows.get_mut().take(length));
            log.rows.seek(SeekFrom::End(0)).map_err(&unwritable).and(visited)
        })
    }
}
