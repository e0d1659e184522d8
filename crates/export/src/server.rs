//! Serving /metrics. The program dies with this process, so no client may cost it much of anything.
//!
//! At a limit it is the oldest connection that goes, not the newest. Otherwise clients that send nothing,
//! or read nothing, could shut out every scrape.

use std::cell::RefCell;
use std::convert::Infallible;
use std::pin::Pin;
use std::rc::Rc;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::{Duration, Instant};

use hyper::body::{Body, Bytes, Frame};
use hyper::header::{ALLOW, CONTENT_LENGTH, CONTENT_TYPE};
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Method, Response, StatusCode, http};
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Mutex;
use tokio::task::{self, AbortHandle, LocalSet};

use crate::metrics::Scrape;

/// Connections that have yet to send a whole request.
const MOST_WAITING: usize = 128;
const MOST_ANSWERED: usize = 48;
const LONGEST_REQUEST: u64 = 16 * 1024;
const BUFFER_SIZE: usize = 64 * 1024;
const TIME_TO_ASK: Duration = Duration::from_secs(10);
const TIME_TO_FINISH: Duration = Duration::from_secs(60);

/// Answers on a thread of its own until the process ends.
pub fn start(
    listener: std::net::TcpListener,
    scrape: impl Fn() -> Scrape + Send + Sync + 'static,
) -> std::io::Result<()> {
    let runtime =
        tokio::runtime::Builder::new_current_thread().enable_all().max_blocking_threads(1).build()?;
    listener.set_nonblocking(true)?;
    let listener = {
        let _context = runtime.enter();
        TcpListener::from_std(listener)?
    };
    std::thread::Builder::new().name("metrics".into()).spawn(move || {
        let server =
            Server { scrape: Arc::new(scrape), latest: Arc::default(), connections: RefCell::default() };
        LocalSet::new().block_on(&runtime, Rc::new(server).accept(listener));
    })?;
    Ok(())
}

struct Server {
    scrape: Arc<dyn Fn() -> Scrape + Send + Sync>,
    latest: Arc<Mutex<Option<Latest>>>,
    /// The oldest first.
    connections: RefCell<Vec<Connection>>,
}

struct Latest {
    begun_at: Instant,
    scrape: Arc<Scrape>,
}

struct Connection {
    task: AbortHandle,
    has_asked: bool,
}

impl Server {
    async fn accept(self: Rc<Self>, listener: TcpListener) {
        loop {
            match listener.accept().await {
                Ok((client, _)) => {
                    let conversation =
                        tokio::time::timeout(TIME_TO_FINISH, Rc::clone(&self).converse(client));
                    let task = task::spawn_local(conversation).abort_handle();
                    self.connections.borrow_mut().push(Connection { task, has_asked: false });
                    self.evict_past(MOST_WAITING, false);
                    // A request that has already arrived is read before more connections can push it out.
                    task::yield_now().await;
                }
                // Such as a lack of descriptors, which a retry at once would not cure.
                Err(_) => {
                    self.evict_past(1, false);
                    tokio::time::sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    /// Closes the oldest of the connections that have asked, or of those that have not.
    fn evict_past(&self, limit: usize, has_asked: bool) {
        let mut connections = self.connections.borrow_mut();
        connections.retain(|it| !it.task.is_finished());
        let excess = connections.iter().filter(|it| it.has_asked == has_asked).count().saturating_sub(limit);
        connections
            .extract_if(.., |it| it.has_asked == has_asked)
            .take(excess)
            .for_each(|it| it.task.abort());
    }

    async fn converse(self: Rc<Self>, mut client: TcpStream) {
        let (reader, writer) = client.split();
        let limited = TokioIo::new(tokio::io::join(reader.take(LONGEST_REQUEST), writer));
        let service = service_fn(|request| self.answer(request.into_parts().0));
        let outcome = http1::Builder::new()
            .timer(TokioTimer::new())
            .header_read_timeout(TIME_TO_ASK)
            .max_buf_size(BUFFER_SIZE)
            .keep_alive(false)
            .half_close(true)
            .title_case_headers(true)
            .serve_connection(limited, service)
            .await;
        // hyper answers other malformed requests itself, but has no word for one that is cut short.
        if outcome.is_err_and(|error| error.is_incomplete_message()) {
            _ = client
                .write_all(b"HTTP/1.1 400 Bad Request\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                .await;
        }
    }

    async fn answer(&self, request: http::request::Parts) -> http::Result<Response<Answer>> {
        let (status, body) = match (request.method, request.uri.path()) {
            (Method::GET | Method::HEAD, "/metrics") => match self.fresh_scrape().await {
                Some(scrape) => (StatusCode::OK, Answer::Metrics { scrape, next_piece: 0 }),
                None => (StatusCode::INTERNAL_SERVER_ERROR, Answer::Text("The figures could not be read.\n")),
            },
            (Method::GET | Method::HEAD, _) => {
                (StatusCode::NOT_FOUND, Answer::Text("The metrics are at /metrics.\n"))
            }
            _ => (StatusCode::METHOD_NOT_ALLOWED, Answer::Text("Use GET.\n")),
        };
        let length = match &body {
            Answer::Text(text) => text.len(),
            Answer::Metrics { scrape, .. } => scrape.length,
        };
        Response::builder()
            .status(status)
            .header(CONTENT_TYPE, "text/plain; version=0.0.4; charset=utf-8")
            .header(CONTENT_LENGTH, length)
            .header(ALLOW, "GET, HEAD")
            .body(body)
    }

    /// Figures no older than the request. All the requests that wait while one scrape is made share the next.
    async fn fresh_scrape(&self) -> Option<Arc<Scrape>> {
        let (asked_at, us) = (Instant::now(), task::id());
        self.connections.borrow_mut().iter_mut().for_each(|it| it.has_asked |= it.task.id() == us);
        self.evict_past(MOST_ANSWERED, true);

        let mut latest = Arc::clone(&self.latest).lock_owned().await;
        if let Some(latest) = latest.as_ref().filter(|latest| latest.begun_at > asked_at) {
            return Some(Arc::clone(&latest.scrape));
        }
        let make = Arc::clone(&self.scrape);
        let made = task::spawn_blocking(move || {
            let (begun_at, scrape) = (Instant::now(), Arc::new(make()));
            Arc::clone(&latest.insert(Latest { begun_at, scrape }).scrape)
        });
        made.await.ok()
    }
}

enum Answer {
    Text(&'static str),
    Metrics { scrape: Arc<Scrape>, next_piece: usize },
}

impl Body for Answer {
    type Data = Bytes;
    type Error = Infallible;

    fn poll_frame(self: Pin<&mut Self>, _: &mut Context) -> Poll<Option<Result<Frame<Bytes>, Infallible>>> {
        let piece = match self.get_mut() {
            Self::Text(text) => Some(std::mem::take(text)).filter(|text| !text.is_empty()).map(Bytes::from),
            Self::Metrics { scrape, next_piece } => {
                *next_piece += 1;
                scrape.piece(*next_piece - 1).map(Bytes::from)
            }
        };
        Poll::Ready(piece.map(|piece| Ok(Frame::data(piece))))
    }
}
