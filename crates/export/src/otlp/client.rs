//! The HTTP client that the SDK sends through. It is also where failures are seen, and so mentioned.

use std::sync::Arc;
use std::time::Duration;

use opentelemetry_http::{Bytes, HttpClient, HttpError, Request, Response};
use ureq::http::{StatusCode, Uri};
use ureq::{Agent, Proxy};

use super::settings::Signal;
use super::{Trouble, Warnings, tls};

const LONGEST_RESPONSE: u64 = 64 * 1024;
const GRPC_PORT: u16 = 4317;

#[derive(Debug)]
pub struct Client {
    agent: Agent,
    signal: Signal,
    warnings: Arc<Warnings>,
}

impl Client {
    pub(super) fn new(
        signal: Signal,
        url: &Uri,
        timeout: Duration,
        warnings: Arc<Warnings>,
    ) -> Result<Self, String> {
        let config = Agent::config_builder()
            .timeout_global(Some(timeout))
            .http_status_as_error(false)
            .max_redirects(0);
        let config = match url.scheme_str() {
            Some("https") => config.tls_config(tls::config(signal)?).proxy(Proxy::try_from_env()),
            // A plain endpoint is a collector close by, which a proxy for the way out could not reach.
            _ => config.proxy(None),
        };
        Ok(Self { agent: config.build().into(), signal, warnings })
    }

    fn send(&self, request: Request<Bytes>) -> Result<Response<Bytes>, ureq::Error> {
        let (head, body) = request.into_parts();
        let (head, mut body) = self.agent.run(Request::from_parts(head, &body[..]))?.into_parts();
        // The status says all that is needed.
        let body = body.with_config().limit(LONGEST_RESPONSE).read_to_vec().unwrap_or_default();
        Ok(Response::from_parts(head, body.into()))
    }

    fn mention(&self, url: &Uri, trouble: Trouble, reason: &str) {
        // A user name, a password or a query may be secret.
        let (scheme, host) = (url.scheme_str().unwrap_or_default(), url.host().unwrap_or_default());
        let port = url.port().map(|port| format!(":{port}")).unwrap_or_default();
        let hint =
            if url.port_u16() == Some(GRPC_PORT) { " (that port is usually gRPC's; try 4318)" } else { "" };
        let message = format!(
            "cannot push over OTLP to {scheme}://{host}{port}{}: {reason}{hint}. \
             gyre goes on trying, and drops what cannot be sent.",
            url.path()
        );
        self.warnings.once(trouble, &message);
    }
}

#[async_trait::async_trait]
impl HttpClient for Client {
    /// This blocks, which suits the SDK: each signal has a thread to itself.
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, HttpError> {
        let url = request.uri().clone();
        let response = self
            .send(request)
            .inspect_err(|error| self.mention(&url, Trouble::Delivery, &error.to_string()))?;
        match response.status() {
            status if status.is_success() => {}
            status @ StatusCode::NOT_FOUND => {
                let reason =
                    format!("{status} (if it takes none, set OTEL_{}_EXPORTER=none)", self.signal.name());
                self.mention(&url, Trouble::NotFound, &reason);
            }
            status => self.mention(&url, Trouble::Delivery, &status.to_string()),
        }
        Ok(response)
    }
}
