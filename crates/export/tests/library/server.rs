//! Clients of every kind.

use std::io::Read;
use std::net::Shutdown;
use std::sync::atomic::{AtomicBool, Ordering};

use crate::support::*;

#[test]
fn each_request_gets_its_status() {
    let served = Served::new(&[]);
    let too_long = format!("GET /metrics HTTP/1.1\r\nCookie: {}\r\n\r\n", "x".repeat(20_000));
    for (request, status) in [
        ("GET /metrics?a=b HTTP/1.1\r\nContent-Length: 999999999999999\r\n\r\n", " 200 "),
        ("GET /metrics HTTP/1.0\n\n", " 200 "),
        ("GET / HTTP/1.1\r\n\r\n", " 404 "),
        ("POST /metrics HTTP/1.1\r\n\r\n", " 405 "),
        ("\0\r\n\r\n", " 400 "),
        (&too_long, " 400 "),
    ] {
        assert_eq!(&exchange(served.address, request)[8..13], status, "{request:.40}");
    }
    let head = exchange(served.address, "HEAD /metrics HTTP/1.1\r\n\r\n");
    assert!(head.ends_with("\r\n\r\n") && head.contains("Content-Type: text/plain; version=0.0.4"), "{head}");
}

#[test]
fn a_client_that_has_finished_sending_is_answered() {
    let (mut client, mut answer) = (send(Served::new(&[]).address, SCRAPE), String::new());
    client.shutdown(Shutdown::Write).unwrap();
    client.read_to_string(&mut answer).unwrap();
    assert!(answer.contains("gyre_stalls_total{"), "{answer}");
}

#[test]
fn silent_and_slow_clients_make_way() {
    let served = Served::new(&[]);
    let mut idlers = Vec::from_iter((0..300).map(|index| send(served.address, &"GET /met"[..index % 8])));
    served.scrape();
    // The oldest was closed to make room, and the newest is still waited for.
    idlers.iter().for_each(|idler| idler.set_nonblocking(true).unwrap());
    assert_eq!(idlers[0].read(&mut [0]).unwrap(), 0);
    assert!(idlers[299].read(&mut [0]).is_err());
}

#[test]
fn a_silent_client_is_dropped_in_time() {
    assert_eq!(send(Served::new(&[]).address, "").read(&mut [0]).unwrap(), 0);
}

#[test]
fn a_panic_costs_one_scrape() {
    let is_first = AtomicBool::new(true);
    let (address, _) = serve(&[], move || {
        assert!(!is_first.swap(false, Ordering::Relaxed), "this panic is on purpose");
        vec![a_loop(1, 5)]
    });
    assert!(exchange(address, SCRAPE).starts_with("HTTP/1.1 500 "));
    assert_eq!(scrape(address).sum("gyre_loop_callbacks_total"), 5.0);
}
