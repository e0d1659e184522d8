//! Serving /metrics. The program dies with this process, so no client may cost it much of anything.

use std::io::{Read, Result, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;
use std::time::{Duration, Instant};

const MOST_CLIENTS: usize = 64;
const LONGEST_REQUEST: usize = 16 * 1024;
const MOST_HEADERS: usize = 100;
const PATIENCE: Duration = Duration::from_secs(10);

/// Answers in the background until the process ends.
pub fn serve(
    listener: TcpListener,
    metrics: impl Fn() -> prometheus::Result<String> + Send + Sync + 'static,
) {
    let metrics = Arc::new(metrics);
    std::thread::spawn(move || {
        for client in listener.incoming() {
            match client {
                Ok(client) if Arc::strong_count(&metrics) <= MOST_CLIENTS => {
                    let metrics = Arc::clone(&metrics);
                    _ = std::thread::Builder::new().spawn(move || answer(client, &*metrics));
                }
                Ok(_) => {}
                // Such as a lack of descriptors, which a retry at once would not cure.
                Err(_) => std::thread::sleep(Duration::from_millis(100)),
            }
        }
    });
}

fn answer(mut client: TcpStream, metrics: impl Fn() -> prometheus::Result<String>) -> Result<()> {
    let request = read_request(&mut client)?;
    let request = request.as_ref().map(|(method, path)| (method.as_str(), path.as_str()));
    let (status, body) = match request {
        Some(("GET" | "HEAD", "/metrics")) => match metrics() {
            Ok(text) => ("200 OK", text),
            Err(error) => ("500 Internal Server Error", format!("{error}\n")),
        },
        Some(("GET" | "HEAD", _)) => ("404 Not Found", "The metrics are at /metrics.\n".into()),
        Some(_) => ("405 Method Not Allowed", "Use GET.\n".into()),
        None => ("400 Bad Request", "That is not an HTTP/1 request, or is too long.\n".into()),
    };
    let head = format!(
        "HTTP/1.1 {status}\r\nContent-Type: {}; charset=utf-8\r\nContent-Length: {}\r\n\
         Allow: GET, HEAD\r\nConnection: close\r\n\r\n",
        prometheus::TEXT_FORMAT,
        body.len()
    );
    client.set_write_timeout(Some(PATIENCE))?;
    client.write_all(if matches!(request, Some(("HEAD", _))) { head } else { head + &body }.as_bytes())
}

/// The method, and the path without its query. `None` if the request is malformed.
fn read_request(client: &mut TcpStream) -> Result<Option<(String, String)>> {
    let (mut buffer, mut filled, deadline) = ([0; LONGEST_REQUEST], 0, Instant::now() + PATIENCE);
    loop {
        // A timeout of zero is an error, which ends the connection.
        client.set_read_timeout(Some(deadline.saturating_duration_since(Instant::now())))?;
        let received = client.read(&mut buffer[filled..])?;
        filled += received;
        let mut headers = [httparse::EMPTY_HEADER; MOST_HEADERS];
        let mut request = httparse::Request::new(&mut headers);
        match request.parse(&buffer[..filled]) {
            Ok(httparse::Status::Partial) if received != 0 && filled < LONGEST_REQUEST => {}
            Ok(httparse::Status::Complete(_)) => {
                let path = request.path.and_then(|target| target.split('?').next());
                return Ok(request.method.map(String::from).zip(path.map(String::from)));
            }
            _ => return Ok(None),
        }
    }
}
