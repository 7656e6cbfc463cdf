//! Runs work on a thread pool without the GIL, and stops it on Ctrl-C.

use std::sync::mpsc::{RecvTimeoutError, channel};
use std::sync::{Mutex, PoisonError};
use std::time::Duration;

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::Cancel;

const POLL_INTERVAL: Duration = Duration::from_millis(50);

/// Idle pools, each with the process that started its threads: a forked child has none of them.
/// Locked only under the GIL, so that a fork never copies it locked.
static IDLE: Mutex<Vec<(u32, ThreadPool)>> = Mutex::new(Vec::new());

/// A number of threads, and a callable that is polled while the work runs and may raise to stop it.
#[derive(FromPyObject)]
pub(super) struct Runner(usize, Option<Py<PyAny>>);

impl Runner {
    pub(super) fn run<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&Cancel) -> T + Send,
    ) -> PyResult<T> {
        // Each call has a pool to itself, so that calls from several threads do not queue.
        let pool = self.take_pool()?;
        let cancel = &Cancel::new();
        let outcome = py.detach(|| {
            pool.in_place_scope(|scope| {
                let (sender, receiver) = channel();
                scope.spawn(move |_| drop(sender.send(work(cancel))));
                loop {
                    // Only the calling thread sees signals; the workers read the flag.
                    match receiver.recv_timeout(POLL_INTERVAL) {
                        Ok(value) => return Ok(value),
                        Err(RecvTimeoutError::Timeout) => {
                            Python::attach(|py| self.poll(py)).inspect_err(|_| cancel.cancel())?
                        }
                        Err(error) => return Err(PyRuntimeError::new_err(error.to_string())),
                    }
                }
            })
        });
        IDLE.lock().unwrap_or_else(PoisonError::into_inner).push((std::process::id(), pool));
        outcome
    }

    fn poll(&self, py: Python<'_>) -> PyResult<()> {
        py.check_signals()?;
        self.1.as_ref().map_or(Ok(()), |poll| poll.call0(py).map(drop))
    }

    fn take_pool(&self) -> PyResult<ThreadPool> {
        let mut idle = IDLE.lock().unwrap_or_else(PoisonError::into_inner);
        let wanted = (std::process::id(), self.0);
        match idle.iter().position(|(owner, pool)| (*owner, pool.current_num_threads()) == wanted) {
            Some(found) => Ok(idle.swap_remove(found).1),
            None => ThreadPoolBuilder::new().num_threads(self.0).build().map_err(|error| {
                PyRuntimeError::new_err(format!("cannot start {} threads: {error}", self.0))
            }),
        }
    }
}
