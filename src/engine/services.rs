//! Per-loop state that belongs to a layer above, such as the signal pipe. Made on first use.

use std::any::{Any, TypeId};
use std::cell::OnceCell;

use super::Loop;
use crate::abi::Result;
use crate::raw::Ptr;
use crate::raw::alloc::try_box;

pub trait Service: Any {
    /// Runs once the loop has its new poller, which has taken over every watcher.
    fn after_fork(&self, _event_loop: Ptr<Loop>) -> Result<()> {
        Ok(())
    }

    /// Runs when the loop closes, newest service first.
    fn close(&self, _event_loop: Ptr<Loop>) {}
}

const MOST_SERVICES: usize = 12;

#[derive(Default)]
pub(super) struct Services([OnceCell<(TypeId, Box<dyn Service>)>; MOST_SERVICES]);

impl Services {
    /// Oldest first.
    fn all(&self) -> impl DoubleEndedIterator<Item = &dyn Service> {
        self.0.iter().filter_map(|slot| Some(&*slot.get()?.1))
    }
}

impl Ptr<Loop> {
    pub fn existing_service<T: Service>(self) -> Option<Ptr<T>> {
        let slots = &self.resources().services.0;
        let (_, service) = slots.iter().map_while(OnceCell::get).find(|(id, _)| *id == TypeId::of::<T>())?;
        (&**service as &dyn Any).downcast_ref().map(Ptr::to)
    }

    /// The loop's one `T`, which stays in place until the loop closes.
    pub fn service<T: Service>(self, create: impl FnOnce() -> Result<T>) -> Result<Ptr<T>> {
        if let Some(service) = self.existing_service() {
            return Ok(service);
        }
        let service: Box<dyn Service> = try_box(create()?)?;
        let slots = &self.resources().services.0;
        let vacant =
            slots.iter().find(|slot| slot.get().is_none()).expect("there is a slot for each service");
        vacant.get_or_init(|| (TypeId::of::<T>(), service));
        Ok(self.existing_service().expect("the service was just stored"))
    }

    pub(super) fn fork_services(self) -> Result<()> {
        self.resources().services.all().try_for_each(|service| service.after_fork(self))
    }

    pub(super) fn close_services(self) {
        self.resources().services.all().rev().for_each(|service| service.close(self));
    }
}
