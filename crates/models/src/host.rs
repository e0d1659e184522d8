//! Stands in for the facts about the machine.

pub mod capacity {
    pub fn parallelism() -> u32 {
        1
    }
}
