//! Libraries that have a libuv built in, such as uvloop's wheel.
//!
//! Such a library calls even its own libuv through the loader, which finds our functions first.
//! That is a takeover by itself, but a partial one if we lack any. So either its exports are
//! redirected to us as well, or it and the libraries that use it are bound back to its own.

use std::ffi::CStr;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::interface::{Exports, is_left_out_if_unused};
use super::refusal::Refusal;
use super::{Process, SONAME, has_libuv, is_gyre, is_turned_off, needs_libuv};
use crate::abi::Result;
use crate::sys::loader::{Binding, Object};

static HAS_REFUSED_ANY: AtomicBool = AtomicBool::new(false);

pub fn has_refused_any() -> bool {
    HAS_REFUSED_ANY.load(Relaxed)
}

/// Some libraries, such as gevent's, also export libuv's internals. Only the functions that we replace call those.
fn is_public(name: &CStr) -> bool {
    !name.to_bytes().starts_with(b"uv__")
}

impl Process {
    /// Settles which libuv each of `libraries` will use. Doing so twice changes nothing.
    pub fn settle(&self, libraries: &[Object]) {
        for library in libraries.iter().filter(|it| self.is_unsettled(it)) {
            if let Err(refusal) = self.take_over_library(library) {
                refusal.report(Some(library));
            }
        }
        HAS_REFUSED_ANY.fetch_or(libraries.iter().any(|it| self.keeps_own_libuv(it)), Relaxed);
        if has_refused_any() {
            for library in libraries.iter().filter(|it| !is_gyre(it) && !it.uv_bindings().is_empty()) {
                if let Some(provider) = self.provider_for(library) {
                    self.bind_back(library, provider);
                }
            }
        }
    }

    /// Where the executable uses libuv, the loader binds a library to the executable's, with Gyre or
    /// without, and the two may share a loop. So one that we refuse stays on us, unless it calls a
    /// function of its own that we lack.
    pub fn settle_beside_program(&self, libraries: &[Object]) {
        for library in libraries.iter().filter(|it| self.is_unsettled(it)) {
            let is_unknown = |name: &&CStr| {
                is_public(name) && self.gyre.function(name).is_none() && library.function(name).is_some()
            };
            if let Some(name) = library.uv_bindings().iter().map(|it| it.name).find(is_unknown) {
                Refusal::UnknownFunction(name).report(Some(library));
                self.bind_back(library, library);
            } else {
                let _ = self.take_over_library(library);
            }
        }
    }

    /// One that is bound to its own libuv already may be running on it.
    fn is_unsettled(&self, library: &Object) -> bool {
        let is_bound_to_own = |it: &Binding| {
            library.function(it.name).is_some_and(|own| own.address == it.target())
                && self.gyre.function(it.name).is_some()
        };
        self.keeps_own_libuv(library) && !library.uv_bindings().iter().any(is_bound_to_own)
    }

    pub fn keeps_own_libuv(&self, object: &Object) -> bool {
        has_libuv(object) && !object.function(c"uv_run").is_some_and(|it| self.gyre.contains(it.address))
    }

    fn take_over_library(&self, library: &Object) -> std::result::Result<(), Refusal> {
        // musl loads the system's libuv.so.1 beside a preloaded one. That is a plain swap.
        if library.soname() != Some(SONAME) && is_turned_off() {
            return Err(Refusal::TurnedOff);
        }
        let public = Exports(library.uv_functions().into_iter().filter(|it| is_public(it.name)).collect());
        let pairs = public.pair_with(library, &self.exports(), is_left_out_if_unused)?;
        // The same call that `program` looks for. `-Bsymbolic` and inlining both take it from the loader.
        if library.binding(c"uv_now").is_none() && library.soname() != Some(SONAME) {
            return Err(Refusal::CalledDirectly);
        }
        // `dlsym` on the library's handle, and RTLD_DEEPBIND, would otherwise still find its own.
        let bindings = library.uv_bindings().into_iter();
        let bindings: Vec<_> =
            bindings.filter_map(|it| Some((it, self.gyre.function(it.name)?.address))).collect();
        library.redirect_symbols(&pairs).and_then(|()| library.rebind(&bindings)).map_err(|error| {
            let own: Vec<_> = pairs.iter().map(|&(function, _)| (function, function.address)).collect();
            let _ = library.redirect_symbols(&own);
            Refusal::System("mprotect", error)
        })
    }

    /// The library with a libuv of its own that `user` would be bound to without Gyre, if there is one.
    fn provider_for<'a>(&'a self, user: &'a Object) -> Option<&'a Object> {
        // Breadth first, as the loader searches.
        let mut scope = vec![user];
        let mut next = 0;
        while let Some(&object) = scope.get(next) {
            if is_gyre(object) || has_libuv(object) {
                return Some(object).filter(|it| self.keeps_own_libuv(it));
            }
            for needed in object.needed().filter_map(|name| self.loaded_as(name)) {
                if !scope.contains(&needed) {
                    scope.push(needed);
                }
            }
            next += 1;
        }
        // It names no libuv, and so counts on the first one that its host has loaded.
        let is_first = |it: &&Object| has_libuv(it) || needs_libuv(it);
        self.objects.iter().find(is_first).filter(|it| self.keeps_own_libuv(it))
    }

    /// The last, since musl answers for libuv.so.1 with the system's library and not with us.
    fn loaded_as(&self, name: &CStr) -> Option<&Object> {
        let has_file_name =
            |it: &Object| it.path.to_bytes().rsplit(|&byte| byte == b'/').next() == Some(name.to_bytes());
        self.objects.iter().rfind(|it| it.soname() == Some(name) || it.path == name || has_file_name(it))
    }

    /// Binds `user` to the functions of `provider`, and takes from it the optional ones that only we have.
    pub fn bind_back(&self, user: &Object, provider: &Object) {
        if let Err(error) = self.try_bind_back(user, provider) {
            // The loader has just made the same calls for this library, so this is not to be expected.
            panic!("cannot give {:?} its own libuv back: {error:?}", user.path);
        }
    }

    fn try_bind_back(&self, user: &Object, provider: &Object) -> Result<()> {
        let target = |binding: Binding| {
            let absent = (binding.is_weak && self.gyre.function(binding.name).is_some()).then_some(0);
            Some((binding, provider.function(binding.name).map(|it| it.address).or(absent)?))
        };
        user.rebind(&user.uv_bindings().into_iter().filter_map(target).collect::<Vec<_>>())
    }
}
