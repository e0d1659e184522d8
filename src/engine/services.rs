//! Per-loop state that belongs to a layer above, such as the signal pipe. Made on first use.

use std::any::{Any, TypeId};
use std::cell::Cell;

use super::Loop;
use crate::abi::Result;
use crate::raw::alloc::try_box;
use crate::raw::{Owned, Ptr};

pub trait Service: Any {
    /// Runs once the loop has its new poller, which has taken over every watcher.
    fn after_fork(&self, _event_loop: Ptr<Loop>) -> Result<()> {
        Ok(())
    }

    /// Runs when the loop closes, newest service first, just before the service is dropped.
    fn close(&self, _event_loop: Ptr<Loop>) {}
}

const MOST_SERVICES: usize = 12;

#[derive(Default)]
pub(super) struct Services {
    types: [Cell<Option<TypeId>>; MOST_SERVICES],
    services: [Owned<dyn Service>; MOST_SERVICES],
}

impl Ptr<Loop> {
    pub fn existing_service<T: Service>(self) -> Option<Ptr<T>> {
        let Services { types, services } = &self.resources().services;
        let index = types.iter().map_while(Cell::get).position(|id| id == TypeId::of::<T>())?;
        let service = services[index].get()?;
        (&*service as &dyn Any).downcast_ref().map(Ptr::to)
    }

    /// The loop's one `T`, which stays in place until the loop closes.
    pub fn service<T: Service>(self, create: impl FnOnce() -> Result<T>) -> Result<Ptr<T>> {
        if let Some(service) = self.existing_service() {
            return Ok(service);
        }
        let service = try_box(create()?)?;
        let Services { types, services } = &self.resources().services;
        let index = types.iter().map_while(Cell::get).count();
        types[index].set(Some(TypeId::of::<T>()));
        services[index].put(service);
        Ok(self.existing_service().expect("the service was just stored"))
    }

    pub(super) fn fork_services(self) -> Result<()> {
        self.resources().services.services.iter().map_while(Owned::get).try_for_each(|it| it.after_fork(self))
    }

    pub(super) fn close_services(self) {
        for slot in self.resources().services.services.iter().rev() {
            if let Some(service) = slot.get() {
                service.close(self);
                slot.take();
            }
        }
    }
}
