//! Tables that are slow to load, shared by all targets.
//!
//! Past the budget, those that were used longest ago are dropped. What a stall is using at the moment is
//! kept whatever its size, or each sample would load it again.

use std::any::{Any, TypeId};
use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, RandomState};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::time::{Duration, Instant};

const BUDGET: usize = 32 << 20;
const IN_USE_FOR: Duration = Duration::from_secs(1);
/// Counted for each entry, so that empty ones cannot pile up.
const OVERHEAD: usize = 1024;

pub trait Weigh: Any + Send + Sync {
    /// Roughly how many bytes it holds.
    fn weight(&self) -> usize;
}

impl<T: Weigh> Weigh for Option<T> {
    fn weight(&self) -> usize {
        self.as_ref().map_or(0, T::weight)
    }
}

struct Entry {
    value: Arc<dyn Any + Send + Sync>,
    weight: usize,
    used_at: Instant,
}

struct Cache(BTreeMap<(TypeId, u64), Entry>);

impl Cache {
    fn trim(&mut self, now: Instant) {
        let mut total: usize = self.0.values().map(|it| it.weight).sum();
        while total > BUDGET
            && let Some((&key, oldest)) = self.0.iter().min_by_key(|(_, it)| it.used_at)
            && now - oldest.used_at > IN_USE_FOR
        {
            total -= oldest.weight;
            self.0.remove(&key);
        }
    }
}

pub fn get_or_load<T: Weigh>(key: impl Hash, load: impl FnOnce() -> T) -> Arc<T> {
    get_or_try(key, || Some(load())).expect("loading cannot fail")
}

/// A failure is not remembered.
pub fn get_or_try<T: Weigh>(key: impl Hash, load: impl FnOnce() -> Option<T>) -> Option<Arc<T>> {
    static CACHE: Mutex<Cache> = Mutex::new(Cache(BTreeMap::new()));
    static HASHER: LazyLock<RandomState> = LazyLock::new(RandomState::new);
    let cache = || CACHE.lock().unwrap_or_else(PoisonError::into_inner);

    let key = (TypeId::of::<T>(), HASHER.hash_one(key));
    if let Some(entry) = cache().0.get_mut(&key)
        && let Ok(value) = entry.value.clone().downcast()
    {
        entry.used_at = Instant::now();
        return Some(value);
    }
    let value = Arc::new(load()?);
    let (mut cache, now) = (cache(), Instant::now());
    cache.0.insert(key, Entry { value: value.clone(), weight: value.weight() + OVERHEAD, used_at: now });
    cache.trim(now);
    Some(value)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_oldest_go_first_and_what_is_in_use_stays() {
        let start = Instant::now();
        let entry = |second| {
            let used_at = start + Duration::from_secs(second);
            ((TypeId::of::<()>(), second), Entry { value: Arc::new(()), weight: BUDGET / 2, used_at })
        };
        let kept = |cache: &Cache| cache.0.keys().map(|key| key.1).collect::<Vec<_>>();

        let mut cache = Cache([0, 1, 2, 3].map(entry).into());
        cache.trim(start + Duration::from_secs(1));
        assert_eq!(kept(&cache), [0, 1, 2, 3]);
        cache.trim(start + Duration::from_secs(60));
        assert_eq!(kept(&cache), [2, 3]);
    }
}
