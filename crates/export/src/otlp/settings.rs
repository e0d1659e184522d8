//! The `OTEL_*` variables that say whether and where to push. The SDK reads the others, such as the headers.
//!
//! Left to itself, it would push to localhost unasked, and pass over a protocol that it lacks in silence.

use std::sync::Arc;
use std::time::Duration;

use opentelemetry::{Key, KeyValue};
use opentelemetry_otlp::{Protocol, WithExportConfig, WithHttpConfig};
use opentelemetry_sdk::Resource;
use ureq::http::Uri;

use super::client::Client;
use super::{Trouble, Warnings};

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
const DEFAULT_INTERVAL: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug)]
pub enum Signal {
    Metrics,
    Logs,
}

impl Signal {
    /// As in the names of variables.
    pub fn name(self) -> &'static str {
        match self {
            Self::Metrics => "METRICS",
            Self::Logs => "LOGS",
        }
    }

    /// `OTEL_EXPORTER_OTLP_{signal}_{suffix}`, or else the variable for all signals.
    pub fn setting(self, suffix: &str) -> Option<Variable> {
        Variable::read(format!("OTEL_EXPORTER_OTLP_{}_{suffix}", self.name()))
            .or_else(|| Variable::read(format!("OTEL_EXPORTER_OTLP_{suffix}")))
    }

    fn is_turned_off(self) -> bool {
        let lists_otlp =
            |it: Variable| it.value.split(',').any(|name| name.trim().eq_ignore_ascii_case("otlp"));
        Variable::read("OTEL_SDK_DISABLED".into()).is_some_and(|it| it.value.eq_ignore_ascii_case("true"))
            || !Variable::read(format!("OTEL_{}_EXPORTER", self.name())).is_none_or(lists_otlp)
    }

    fn url(self, Variable { name, value }: Variable) -> Result<Uri, String> {
        let is_for_all_signals = !name.contains(self.name());
        let url = match is_for_all_signals {
            true => format!("{}/v1/{}", value.trim_end_matches('/'), self.name().to_lowercase()),
            false => value,
        };
        // The value is not shown, as it may hold a password.
        url.parse()
            .ok()
            .filter(|url: &Uri| matches!(url.scheme_str(), Some("http" | "https")))
            .ok_or_else(|| format!("{name} is not a URL such as http://localhost:4318"))
    }

    fn protocol(self) -> Result<Protocol, String> {
        let Some(Variable { name, value }) = self.setting("PROTOCOL") else {
            return Ok(Protocol::HttpBinary);
        };
        match &*value.to_ascii_lowercase() {
            "http/protobuf" => Ok(Protocol::HttpBinary),
            "http/json" => Ok(Protocol::HttpJson),
            _ => Err(format!(
                "{name} is '{value}', but gyre speaks only http/protobuf and http/json, usually on port 4318"
            )),
        }
    }
}

pub struct Variable {
    pub name: String,
    pub value: String,
}

impl Variable {
    /// An empty one counts as unset.
    fn read(name: String) -> Option<Self> {
        let value = std::env::var_os(&name)?.to_string_lossy().trim().to_owned();
        (!value.is_empty()).then_some(Self { name, value })
    }
}

fn milliseconds(variable: Option<Variable>, default: Duration, warnings: &Warnings) -> Duration {
    let Some(Variable { name, value }) = variable else { return default };
    let parsed = value.parse::<u32>().ok().filter(|&milliseconds| milliseconds != 0);
    parsed.map(|milliseconds| Duration::from_millis(milliseconds.into())).unwrap_or_else(|| {
        let used = default.as_millis();
        let message =
            format!("{name} is '{value}', not a positive number of milliseconds, so {used} is used");
        warnings.once(Trouble::Setting, &message);
        default
    })
}

/// Where one signal goes, and how.
pub struct Destination {
    url: Uri,
    protocol: Protocol,
    timeout: Duration,
    client: Client,
    warnings: Arc<Warnings>,
}

impl Destination {
    pub(super) fn from_environment(signal: Signal, warnings: &Arc<Warnings>) -> Result<Option<Self>, String> {
        let Some(endpoint) = signal.setting("ENDPOINT").filter(|_| !signal.is_turned_off()) else {
            return Ok(None);
        };
        let (protocol, url) = (signal.protocol()?, signal.url(endpoint)?);
        let timeout = milliseconds(signal.setting("TIMEOUT"), DEFAULT_TIMEOUT, warnings);
        let client = Client::new(signal, &url, timeout, Arc::clone(warnings))?;
        Ok(Some(Self { url, protocol, timeout, client, warnings: Arc::clone(warnings) }))
    }

    /// Between two pushes of the metrics.
    pub fn interval(&self) -> Duration {
        milliseconds(Variable::read("OTEL_METRIC_EXPORT_INTERVAL".into()), DEFAULT_INTERVAL, &self.warnings)
    }

    pub fn configure<B: WithExportConfig + WithHttpConfig>(self, exporter: B) -> B {
        exporter
            .with_endpoint(self.url.to_string())
            .with_protocol(self.protocol)
            .with_timeout(self.timeout)
            .with_http_client(self.client)
    }
}

/// Without an instance's id, the series of two replicas of a service would overwrite each other.
pub fn resource() -> Resource {
    let (configured, key) = (Resource::builder().build(), Key::from_static_str("service.instance.id"));
    let instance = configured.get(&key).unwrap_or_else(|| {
        format!("{}:{}", rustix::system::uname().nodename().to_string_lossy(), std::process::id()).into()
    });
    let resource = Resource::builder().with_attribute(KeyValue::new(key, instance));
    // The specification puts this above a name in OTEL_RESOURCE_ATTRIBUTES.
    match Variable::read("OTEL_SERVICE_NAME".into()) {
        Some(service) => resource.with_service_name(service.value).build(),
        None => resource.build(),
    }
}
