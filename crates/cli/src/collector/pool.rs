//! Finding out what the pool's threads are doing while jobs wait for them.

use gyre_page::Figures;
use gyre_stacks::{Frame, Origin, State};

use super::profile::Observation;
use super::sampler::Sampler;
use crate::figures::Jobs;
use crate::frames;
use crate::owner::Owner;
use crate::process;
use crate::text::{MILLISECOND, SECOND};

/// Jobs that wait this long for a thread mean that the pool is saturated.
pub const LONG_WAIT: u64 = 10 * MILLISECOND;
const THREAD_NAMES: [&str; 2] = ["libuv-worker", "gyre-fs-worker"];
const MOST_FUNCTIONS: usize = 64;

/// What Node's jobs are called in JavaScript, by a part of the name of any function that does them.
const NODE_JOBS: [(&str, &str); 14] = [
    ("PBKDF2", "crypto.pbkdf2"),
    ("Scrypt", "crypto.scrypt"),
    ("Argon2", "crypto.argon2"),
    ("KeyGenJob", "crypto.generateKey or generateKeyPair"),
    ("RandomPrime", "crypto.generatePrime"),
    ("CheckPrime", "crypto.checkPrime"),
    ("RandomBytes", "crypto.randomBytes"),
    ("SignTraits", "crypto.sign or verify"),
    ("HashTraits", "crypto.subtle.digest"),
    ("Brotli", "zlib (Brotli)"),
    ("Zstd", "zlib (Zstandard)"),
    ("ZlibContext", "zlib"),
    ("getaddrinfo", "dns.lookup"),
    ("getnameinfo", "dns.lookupService"),
];

#[derive(Default)]
pub struct PoolWatch {
    /// The loop's jobs at the previous look.
    earlier: Jobs,
    saturated_since: Option<u64>,
    /// Those yet to be sampled in this round.
    threads: Vec<u32>,
    next_sample_at: u64,
}

impl PoolWatch {
    /// Whether it is time to sample: jobs have been waiting long, for as long as a stall takes.
    pub fn update(&mut self, figures: &Figures, now: u64, threshold: u64) -> bool {
        let mut jobs = Jobs::default();
        figures.jobs.iter().for_each(|meter| jobs.add(&Jobs::read(meter)));
        let earlier = std::mem::replace(&mut self.earlier, jobs);
        let mean_wait = jobs
            .wait_time
            .saturating_sub(earlier.wait_time)
            .checked_div(jobs.started().saturating_sub(earlier.started()));
        let is_saturated =
            jobs.queued != 0 && jobs.running != 0 && mean_wait.is_none_or(|it| it >= LONG_WAIT);
        self.saturated_since = is_saturated.then(|| self.saturated_since.unwrap_or(now));
        let Some(so_far) = self.saturated_since.map(|since| now.saturating_sub(since)) else { return false };
        let is_due = so_far >= threshold.min(SECOND) / 2 && now >= self.next_sample_at;
        if is_due {
            self.next_sample_at = now + (so_far / 100).min(SECOND);
        }
        is_due
    }

    /// The job that the next of the pool's threads is running.
    pub fn sample(&mut self, owner: &Owner, sampler: &mut Sampler) -> Option<Frame> {
        let (pid, is_node) = (owner.pid?, owner.is_node);
        if self.threads.is_empty() && owner.is_publishing() {
            let is_worker =
                |&tid: &u32| process::thread_name(pid, tid).is_some_and(|it| THREAD_NAMES.contains(&&*it));
            self.threads = process::numbered(format!("/proc/{pid}/task")).filter(is_worker).collect();
        }
        job(&sampler.observe(pid, self.threads.pop()?, true)?, is_node)
    }
}

fn job(Observation { stack, status, .. }: &Observation, is_node: bool) -> Option<Frame> {
    let named = |name: &str| Frame::clone(&frames::named(name, Origin::Runtime));
    if let Some(outermost) = stack.iter().rfind(|frame| frame.origin != Origin::Runtime) {
        return Some(Frame::clone(outermost));
    }
    let has = |part: &str| stack.iter().any(|frame| frame.function.contains(part));
    if let Some((native, in_javascript)) = NODE_JOBS.iter().find(|(part, _)| has(part)) {
        return Some(named(if is_node { in_javascript } else { native }));
    }
    let in_node =
        stack.iter().rfind(|it| it.function.starts_with("node::") && !it.function.contains("ThreadPoolWork"));
    match (in_node, status.state) {
        (Some(frame), _) => Some(Frame::clone(frame)),
        // A thread without a job waits on a futex.
        (None, State::Blocked(Some(call))) if call.to_string() != "futex" => {
            Some(named(&format!("{call}()")))
        }
        _ => None,
    }
}

/// The functions found on saturated pools, with how often, the commonest first.
#[derive(Default)]
pub struct PoolFillers(pub Vec<(Frame, u64)>);

impl PoolFillers {
    pub fn add(&mut self, frame: Frame) {
        match self.0.iter_mut().find(|(it, _)| (&it.function, &it.file) == (&frame.function, &frame.file)) {
            Some((_, count)) => *count += 1,
            None => {
                self.0.truncate(MOST_FUNCTIONS - 1);
                self.0.push((frame, 1));
            }
        }
        self.0.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    }

    /// Each with its share of the samples.
    pub fn shares(&self) -> impl Iterator<Item = (&Frame, f64)> {
        let total = self.0.iter().map(|(_, count)| count).sum();
        self.0.iter().map(move |(frame, count)| (frame, crate::figures::share(*count, total)))
    }
}
