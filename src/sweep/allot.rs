//! Finds the GPU that a scheduler allotted. Vulkan ignores CUDA_VISIBLE_DEVICES and its like, so they are applied here.

use crate::error::{Error, Result};
use wgpu::DeviceType;

/// Slurm sets these to the cards of the job or the task.
const VARIABLES: [&str; 6] = [
    "CUDA_VISIBLE_DEVICES",
    "ROCR_VISIBLE_DEVICES",
    "HIP_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    "SLURM_STEP_GPUS",
    "SLURM_JOB_GPUS",
];

/// What the choice needs to know of an adapter.
struct Card {
    sort: DeviceType,
    backend: wgpu::Backend,
    pci_address: String,
    uuid: Option<String>,
}

/// Those of `adapters`, which come best first, that this process may use. The one that it should use comes first.
pub fn allotted_adapters(adapters: &[wgpu::Adapter], local_rank: usize) -> Result<Vec<wgpu::Adapter>> {
    let card = |info: wgpu::AdapterInfo| Card {
        sort: info.device_type,
        backend: info.backend,
        uuid: nvidia_uuid(&info.device_pci_bus_id),
        pci_address: info.device_pci_bus_id,
    };
    let cards: Vec<Card> = adapters.iter().map(|adapter| card(adapter.get_info())).collect();
    let allotment = VARIABLES.iter().find_map(|name| Some((*name, std::env::var(name).ok()?)));
    let order = choose(&cards, allotment.as_ref().map(|(name, list)| (*name, list.as_str())), local_rank)?;
    Ok(order.into_iter().map(|index| adapters[index].clone()).collect())
}

fn nvidia_uuid(pci_address: &str) -> Option<String> {
    let text = std::fs::read_to_string(format!("/proc/driver/nvidia/gpus/{pci_address}/information")).ok()?;
    text.lines().find_map(|line| Some(line.strip_prefix("GPU UUID:")?.trim().to_owned()))
}

/// `allotment` is a variable's name and its list of numbers or UUIDs. Ranks on one machine take turns over the list.
fn choose(adapters: &[Card], allotment: Option<(&str, &str)>, local_rank: usize) -> Result<Vec<usize>> {
    let is_software = |index: &usize| adapters[*index].sort == DeviceType::Cpu;
    // One card can show once for each backend. Schedulers number cards by their place on the bus.
    let is_like_the_best =
        |index: &usize| (adapters[*index].sort, adapters[*index].backend) == (adapters[0].sort, adapters[0].backend);
    let (mut cards, mut others): (Vec<usize>, Vec<usize>) =
        (0..adapters.len()).partition(|index| is_like_the_best(index) && !is_software(index));
    cards.sort_by_key(|index| &adapters[*index].pci_address);
    if let Some((variable, list)) = allotment {
        others.retain(is_software);
        let names: Vec<&str> =
            list.split(',').map(str::trim).filter(|name| !["", "-1", "NoDevFiles"].contains(name)).collect();
        // Where the job sees no more cards than it was given, the rest are hidden from it and these are its own.
        if names.len() < cards.len() {
            let has_uuid =
                |index: &usize, name: &str| adapters[*index].uuid.as_ref().is_some_and(|uuid| uuid.starts_with(name));
            let find = |name: &&str| {
                let found = match name.parse::<usize>() {
                    Ok(number) => cards.get(number),
                    Err(_) => cards.iter().find(|index| has_uuid(index, name)),
                };
                found.copied().ok_or_else(|| {
                    let (count, last) = (cards.len(), cards.len() - 1);
                    Error::Gpu(format!(
                        "{variable} names `{name}`, which is none of the {count} GPUs here; use a number up to {last}"
                    ))
                })
            };
            cards = names.iter().map(find).collect::<Result<_>>()?;
        }
        if cards.is_empty() && others.is_empty() && !adapters.is_empty() {
            return Err(Error::Gpu(format!("{variable} allots this process no GPU, and there is no software adapter")));
        }
    }
    let turn = local_rank % cards.len().max(1);
    cards.rotate_left(turn);
    Ok([cards, others].concat())
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Cards in the given slots of the bus, then a built-in GPU and a software adapter.
    fn machine(slots: &[u32]) -> Vec<Card> {
        let sorts = slots.iter().map(|slot| (DeviceType::DiscreteGpu, *slot));
        let card = |(sort, slot)| Card {
            sort,
            backend: wgpu::Backend::Vulkan,
            pci_address: format!("0000:{slot:02x}:00.0"),
            uuid: Some(format!("GPU-{slot}-abc")),
        };
        sorts.chain([(DeviceType::IntegratedGpu, 0), (DeviceType::Cpu, 0)]).map(card).collect()
    }

    #[test]
    fn each_rank_gets_its_own_card() {
        let four = machine(&[7, 3, 9, 5]);
        let order = |list: Option<&str>, rank| choose(&four, list.map(|list| ("V", list)), rank).unwrap();
        assert_eq!([0, 1, 2, 3, 4].map(|rank| order(None, rank)[0]), [1, 3, 0, 2, 1]);
        assert_eq!(order(Some("2"), 3), [0, 5]);
        assert_eq!([order(Some("3,0"), 0), order(Some("3,0"), 1)], [[2, 1, 5], [1, 2, 5]]);
        assert_eq!(order(Some("GPU-5-a"), 0), [3, 5]);
        assert_eq!([order(Some(""), 0), order(Some("NoDevFiles"), 0)], [[5], [5]]);
    }

    #[test]
    fn a_confined_job_uses_what_it_sees() {
        assert_eq!(choose(&machine(&[9]), Some(("V", "3")), 0).unwrap(), [0, 2]);
        assert_eq!(choose(&machine(&[9, 4]), Some(("V", "MIG-a,MIG-b")), 1).unwrap(), [0, 1, 3]);
        assert_eq!(choose(&machine(&[])[1..], Some(("V", "0")), 1).unwrap(), [0]);
    }

    #[test]
    fn another_jobs_card_is_never_a_fallback() {
        assert!(choose(&machine(&[1, 2]), Some(("V", "2")), 0).is_err());
        assert!(choose(&machine(&[1, 2]), Some(("V", "GPU-7")), 0).is_err());
        assert!(choose(&machine(&[1, 2])[..2], Some(("V", "")), 0).is_err());
    }
}
