//! Whom to trust at an https endpoint, and who to say that we are.

use std::sync::Arc;

use ureq::tls::{Certificate, ClientCert, PemItem, PrivateKey, RootCerts, TlsConfig, parse_pem};

use super::settings::{Signal, Variable};

pub fn config(signal: Signal) -> Result<TlsConfig, String> {
    let roots = match signal.setting("CERTIFICATE") {
        Some(file) => certificates(&file)?.into(),
        None => system_roots(),
    };
    let identity = match (signal.setting("CLIENT_CERTIFICATE"), signal.setting("CLIENT_KEY")) {
        (Some(chain), Some(key)) => {
            Some(ClientCert::new_with_certs(&certificates(&chain)?, private_key(&key)?))
        }
        (Some(half), None) | (None, Some(half)) => {
            return Err(format!("{} is set, but a client needs both a certificate and a key", half.name));
        }
        (None, None) => None,
    };
    #[allow(
        deprecated,
        reason = "the other provider, aws-lc, is a large C library that is hard to cross-build"
    )]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    Ok(TlsConfig::builder()
        .unversioned_rustls_crypto_provider(provider)
        .root_certs(roots)
        .client_cert(identity)
        .build())
}

/// Node brings its own roots, so its slim images have none. Mozilla's then stand in.
fn system_roots() -> RootCerts {
    let found = rustls_native_certs::load_native_certs().certs;
    if found.is_empty() {
        RootCerts::WebPki
    } else {
        found.iter().map(|it| Certificate::from_der(it).to_owned()).into()
    }
}

fn certificates(file: &Variable) -> Result<Vec<Certificate<'static>>, String> {
    let found = Vec::from_iter(parse_pem(&read(file)?).filter_map(|item| match item {
        Ok(PemItem::Certificate(certificate)) => Some(certificate),
        _ => None,
    }));
    if found.is_empty() {
        Err(format!("{} names a file with no PEM certificate", file.name))
    } else {
        Ok(found)
    }
}

fn private_key(file: &Variable) -> Result<PrivateKey<'static>, String> {
    PrivateKey::from_pem(&read(file)?).map_err(|_| format!("{} names a file with no PEM key", file.name))
}

fn read(Variable { name, value }: &Variable) -> Result<Vec<u8>, String> {
    std::fs::read(value).map_err(|error| format!("cannot read {value}, which {name} names: {error}"))
}
