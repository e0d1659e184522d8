//! Each stall as a log record, under OpenTelemetry's names for code and processes.

use opentelemetry::logs::{AnyValue, LogRecord, Logger, LoggerProvider, Severity};
use opentelemetry_otlp::LogExporter;
use opentelemetry_sdk::logs::{SdkLogger, SdkLoggerProvider};

use super::settings::{Destination, resource};
use crate::text::{duration, seconds, short_name};
use crate::{Frame, Labels, Stall};

/// The SDK queues 2,048 records for a slow endpoint, so this bounds their memory too.
const LONGEST_STACK: usize = 8 * 1024;

pub struct StallLog {
    provider: SdkLoggerProvider,
    logger: SdkLogger,
    labels: Labels,
}

impl StallLog {
    pub fn start(destination: Destination, labels: &Labels) -> Result<Self, String> {
        let exporter =
            destination.configure(LogExporter::builder().with_http()).build().map_err(|it| it.to_string())?;
        let provider =
            SdkLoggerProvider::builder().with_resource(resource()).with_batch_exporter(exporter).build();
        Ok(Self { logger: provider.logger_with_scope(super::scope()), provider, labels: labels.clone() })
    }

    pub fn emit(&self, stall: &Stall) {
        let mut record = self.logger.create_log_record();
        record.set_event_name("gyre.stall");
        record.set_timestamp(stall.started_at);
        record.set_severity_number(Severity::Warn);
        record.set_severity_text("WARN");
        let (process, length) = (short_name(&stall.process()), duration(stall.duration));
        record.set_body(format!("{process} was blocked for {length} in {}", describe(&stall.culprit)).into());

        let texts = [
            ("gyre.stall.cause", stall.cause),
            ("gyre.stall.system_call", stall.system_call.as_deref().unwrap_or_default()),
            ("gyre.script", &stall.script),
            ("process.executable.name", &stall.program),
            ("thread.name", &stall.thread),
            ("code.function.name", &stall.culprit.function),
            ("code.file.path", &stall.culprit.file),
        ];
        record.add_attributes(
            texts.iter().filter(|it| !it.1.is_empty()).map(|&(key, text)| (key, short_name(text))),
        );
        record.add_attributes(stall.culprit.line.map(|line| ("code.line.number", line)));
        record.add_attribute("code.stacktrace", stack_trace(&stall.stack));
        record.add_attribute("gyre.stall.duration", seconds(stall.duration));
        record.add_attribute("process.pid", AnyValue::Int(stall.pid as i64));
        record.add_attributes(self.labels.iter().map(|(key, value)| (key.to_owned(), value.to_owned())));
        self.logger.emit(record);
    }

    pub fn finish(&self) {
        // The client has mentioned any failure.
        _ = self.provider.shutdown();
    }
}

fn describe(frame: &Frame) -> String {
    match (short_name(&frame.function), frame.location()) {
        (function, location) if location.is_empty() => function,
        (function, location) => format!("{function} ({})", short_name(&location)),
    }
}

fn stack_trace(stack: &[Frame]) -> String {
    let mut text = String::new();
    for (index, frame) in stack.iter().enumerate() {
        if text.len() > LONGEST_STACK {
            return format!("{text}and {} more\n", stack.len() - index);
        }
        text.extend(["at ", &describe(frame), "\n"]);
    }
    text
}
