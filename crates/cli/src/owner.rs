//! The process that a page belongs to, as the command sees it from its own namespaces.

use gyre_page::{Figures, load_text};

use crate::figures::LoopId;
use crate::process;
use crate::script::{Script, file_name};

pub struct Owner {
    /// `None` if it had ended before it could be found.
    pub pid: Option<u32>,
    start_time: u64,
    arena: u64,
    inner_pid: u64,
    program: String,
    pub script: Script,
    pub is_node: bool,
}

/// The arena's inode, and the process's PID namespace, inner id and beginning.
pub type OwnerKey = [u64; 4];

impl Owner {
    pub fn key(figures: &Figures, arena: u64) -> OwnerKey {
        [
            arena,
            figures.process.pid_namespace.get(),
            figures.process.pid.get(),
            figures.process.began_at.get(),
        ]
    }

    pub fn find(figures: &Figures, arena: u64) -> Self {
        let (described, is_node) = (&figures.process, figures.process.is_node.get() != 0);
        let pid = process::find(described.pid.get(), described.pid_namespace.get(), arena);
        let mut script = Script::of(&described.arguments(), is_node);
        // pm2 starts every program through a script of its own.
        if script.name.starts_with("ProcessContainer")
            && let Some(path) = pid.and_then(script_under_pm2)
        {
            script.name = file_name(&path).into();
        }
        Self {
            pid,
            start_time: pid.and_then(process::stat).map_or(0, |stat| stat.start_time),
            arena,
            inner_pid: described.pid.get(),
            program: String::from_utf8_lossy(&load_text(&described.program)).into(),
            script,
            is_node,
        }
    }

    pub fn is_alive(&self) -> bool {
        self.pid
            .and_then(process::stat)
            .is_some_and(|stat| stat.is_alive && stat.start_time == self.start_time)
    }

    /// False once it has become another program, and if the page only claims to be that process's.
    pub fn is_publishing(&self) -> bool {
        self.is_alive() && self.pid.is_some_and(|pid| process::maps_inode(pid, self.arena) != Some(false))
    }

    pub fn loop_id(&self, figures: &Figures) -> LoopId {
        LoopId {
            pid: self.pid.map_or(self.inner_pid, u64::from),
            number: figures.number.get(),
            created_at: figures.created_at.get(),
            program: self.program.clone(),
            script: self.script.name.clone(),
        }
    }

    pub fn tid(&self, figures: &Figures) -> Option<u32> {
        process::find_thread(self.pid?, figures.thread.get())
    }

    /// `main`, or the name that the thread has been given, or else what it is.
    pub fn thread_name(&self, figures: &Figures) -> String {
        if figures.thread.get() == self.inner_pid {
            return "main".into();
        }
        // A thread inherits its maker's name, and Node has one name for all unnamed workers.
        let given = self.pid.zip(self.tid(figures)).and_then(|(pid, tid)| {
            let name = process::thread_name(pid, tid)?;
            (process::thread_name(pid, pid)? != name && !["", "node", "WorkerThread"].contains(&&*name))
                .then_some(name)
        });
        given.unwrap_or_else(|| if self.is_node { "worker".into() } else { "other".into() })
    }
}

/// In cluster mode, pm2 passes all its settings as JSON in one variable.
fn script_under_pm2(pid: u32) -> Option<String> {
    const KEY: &str = "pm_exec_path";
    let settings = process::variable(pid, "pm2_env").and_then(|it| it.parse::<serde_json::Value>().ok());
    settings.and_then(|it| Some(it[KEY].as_str()?.into())).or_else(|| process::variable(pid, KEY))
}
