//! Which of a sweep's runs are this process's, going by what its launcher put in the environment.

use crate::error::{Error, Result};

/// Every `count`-th run, starting with the one numbered `index`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    pub index: usize,
    pub count: usize,
}

impl Shard {
    pub const WHOLE: Self = Self { index: 0, count: 1 };

    pub fn has(self, nth_run: usize) -> bool {
        nth_run % self.count == self.index
    }

    /// This one's `part`.
    fn cut(self, part: Self) -> Self {
        Self { index: self.index * part.count + part.index, count: self.count * part.count }
    }
}

/// Reads `I/N`. Shard N is shard 0, so counting from 0 and counting from 1 both cover the sweep.
impl std::str::FromStr for Shard {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let number = |text: &str| text.trim().parse::<u32>().ok().map(|number| number as usize);
        match text.split_once('/').map(|(index, count)| (number(index), number(count))) {
            Some((Some(index), Some(count @ 1..))) if index <= count => Ok(Self { index: index % count, count }),
            _ => Err("expected I/N, with I from 0 to N - 1 or from 1 to N"),
        }
    }
}

impl std::fmt::Display for Shard {
    fn fmt(&self, formatter: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(formatter, "{}/{}", self.index, self.count)
    }
}

/// Each launcher's names for a rank, the number of ranks, and the rank within a node. MPI comes first, because
/// `mpirun` in a Slurm job inherits the job's variables. A batch script has SLURM_NTASKS too, but is one process.
const LAUNCHERS: [[&str; 3]; 3] = [
    ["OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_LOCAL_RANK"],
    ["PMI_RANK", "PMI_SIZE", "MPI_LOCALRANKID"],
    ["SLURM_PROCID", "SLURM_STEP_NUM_TASKS", "SLURM_LOCALID"],
];

/// Where a process stands among those that run the same command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Place {
    pub shard: Shard,
    /// Its number among the ranks on this machine.
    pub local_rank: usize,
    /// It is one of several ranks, whose launcher may kill the rest when one fails.
    pub has_peers: bool,
}

impl Place {
    /// A shard given `by_hand` stands in for a job array's. Ranks then split that between them.
    pub fn find(by_hand: Option<Shard>, env: &dyn Fn(&str) -> Option<String>) -> Result<Self> {
        let number = |name: &str| {
            let parse = |text: String| match text.trim().parse::<u32>() {
                Ok(number) => Ok(number as usize),
                Err(_) => Err(Error::Input(format!("{name} is `{text}`, which is not a whole number"))),
            };
            env(name).map(parse).transpose()
        };
        let mut rank = Shard::WHOLE;
        if let Some([index, count, _]) = LAUNCHERS.iter().find(|[index, count, _]| env(index).and(env(count)).is_some())
        {
            rank = Shard { index: number(index)?.unwrap_or(0), count: number(count)?.unwrap_or(0) };
            if rank.index >= rank.count {
                return Err(Error::Input(format!("{index} is not below {count}")));
            }
        }
        let local = LAUNCHERS.iter().map(|[.., local]| local).find(|local| env(local).is_some());
        let local_rank = local.map_or(Ok(None), |local| number(local))?.unwrap_or(0);
        let task = by_hand.map_or_else(|| array_task(&number), Ok)?;
        Ok(Self { shard: task.cut(rank), local_rank, has_peers: rank.count > 1 })
    }
}

fn array_task(number: &dyn Fn(&str) -> Result<Option<usize>>) -> Result<Shard> {
    let part = |name: &str| number(&format!("SLURM_ARRAY_TASK_{name}"));
    let Some(id) = part("ID")? else { return Ok(Shard::WHOLE) };
    let (first, step) = (part("MIN")?.unwrap_or(0), part("STEP")?.unwrap_or(1).max(1));
    match (part("COUNT")?, part("MAX")?) {
        (Some(count @ 1..), last) if last.is_none_or(|last| last == first + (count - 1) * step) => {
            let index = (0..count).position(|index| first + index * step == id);
            index.map(|index| Shard { index, count })
        }
        _ => None,
    }
    .ok_or_else(|| {
        let cause = "this job array's indices are not evenly spaced, so its tasks cannot tell their shares";
        Error::Input(format!("{cause}; submit a range such as `--array=0-7`, or pass `--shard I/N`"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shard(by_hand: Option<&str>, variables: &str) -> Result<String> {
        let env = |name: &str| {
            variables.split(' ').find_map(|pair| Some(pair.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
        };
        Place::find(by_hand.map(|text| text.parse().unwrap()), &env).map(|place| place.shard.to_string())
    }

    fn array(id: u32, [count, min, max, step]: [u32; 4]) -> String {
        let parts = [("ID", id), ("COUNT", count), ("MIN", min), ("MAX", max), ("STEP", step)];
        parts.map(|(name, value)| format!("SLURM_ARRAY_TASK_{name}={value}")).join(" ")
    }

    #[test]
    fn each_launcher_gives_its_share() {
        let step = "SLURM_PROCID=1 SLURM_STEP_NUM_TASKS=2";
        for (by_hand, variables, expected) in [
            (None, String::new(), "0/1"),
            (None, "SLURM_PROCID=0 SLURM_NTASKS=4".into(), "0/1"),
            (None, step.into(), "1/2"),
            (None, format!("{step} OMPI_COMM_WORLD_RANK=5 OMPI_COMM_WORLD_SIZE=8"), "5/8"),
            (None, "PMI_RANK=2 PMI_SIZE=3".into(), "2/3"),
            (None, array(4, [4, 1, 4, 1]), "3/4"),
            (None, array(20, [3, 10, 30, 10]), "1/3"),
            (None, format!("{} {step}", array(2, [4, 0, 3, 1])), "5/8"),
            (Some("3/3"), array(5, [3, 1, 9, 1]), "0/3"),
            (Some("1/3"), step.into(), "3/6"),
        ] {
            assert_eq!(shard(by_hand, &variables).unwrap(), expected, "{variables}");
        }
    }

    #[test]
    fn a_share_that_cannot_be_told_is_refused() {
        for variables in [&array(5, [3, 1, 9, 1]), "PMI_RANK=2 PMI_SIZE=2", "PMI_RANK=x PMI_SIZE=2"] {
            assert!(shard(None, variables).is_err(), "{variables}");
        }
        assert!(["1", "1/0", "3/2", "-1/2", "a/b"].iter().all(|text| text.parse::<Shard>().is_err()));
    }
}
