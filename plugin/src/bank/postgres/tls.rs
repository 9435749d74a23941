//! TLS to PostgreSQL, with the meanings that libpq gives to `sslmode`, `sslrootcert`, `sslcert` and `sslkey`.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::client::{verify_server_cert_signed_by_trust_anchor, verify_server_name};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, ServerName, UnixTime};
use rustls::server::ParsedCertificate;
use rustls::{ClientConfig, DigitallySignedStruct, RootCertStore, SignatureScheme};
use tokio_postgres::config::SslMode;
use tokio_postgres_rustls::MakeRustlsConnect;

#[derive(Clone, Copy, PartialEq, strum::EnumString)]
#[strum(serialize_all = "kebab-case", ascii_case_insensitive)]
enum Mode {
    Disable,
    /// `allow` differs only in what it tries first.
    #[strum(serialize = "prefer", serialize = "allow")]
    Prefer,
    Require,
    VerifyCa,
    VerifyFull,
}

pub struct Tls {
    mode: Mode,
    /// Without a file, `verify-full` trusts the system's authorities, and the weaker modes check nothing.
    authorities: Option<PathBuf>,
    /// The files of our own certificate and its key.
    identity: Option<(PathBuf, PathBuf)>,
}

impl Tls {
    pub fn of(mut parameter: impl FnMut(&str) -> Option<String>) -> Result<Self, String> {
        let (mode, root) = (parameter("sslmode"), parameter("sslrootcert"));
        let is_system = root.as_deref() == Some("system");
        let mode = mode
            .map_or(Ok(if is_system { Mode::VerifyFull } else { Mode::Prefer }), |mode| mode.parse())
            .map_err(|_| "`sslmode` is one of disable, allow, prefer, require, verify-ca and verify-full")?;
        let usual = || Some(dirs::home_dir()?.join(".postgresql/root.crt")).filter(|file| file.exists());
        let authorities = root.map(PathBuf::from).or_else(usual).filter(|_| !is_system);
        // Anybody can get some certificate from a public authority, so one proves nothing without its name.
        if (is_system && mode != Mode::VerifyFull) || (mode == Mode::VerifyCa && authorities.is_none()) {
            return Err("give your authority's file as `sslrootcert`, or use sslmode=verify-full".into());
        }
        let identity = match (parameter("sslcert"), parameter("sslkey")) {
            (Some(certificate), Some(key)) => Some((certificate.into(), key.into())),
            (None, None) => None,
            _ => return Err("`sslcert` and `sslkey` go together".into()),
        };
        Ok(Self { mode, authorities, identity })
    }

    pub fn negotiation(&self) -> SslMode {
        match self.mode {
            Mode::Disable => SslMode::Disable,
            Mode::Prefer => SslMode::Prefer,
            Mode::Require | Mode::VerifyCa | Mode::VerifyFull => SslMode::Require,
        }
    }

    /// The files are read for each connection, so renewed ones are picked up.
    pub fn connector(&self) -> Result<MakeRustlsConnect, Box<dyn std::error::Error>> {
        let trusted = match (self.mode, &self.authorities) {
            (Mode::Disable, _) => None,
            (_, Some(file)) => Some(certificates(file)?),
            (Mode::VerifyFull, None) => Some(rustls_native_certs::load_native_certs().certs),
            (_, None) => None,
        };
        let roots = trusted.map(|trusted| {
            let mut roots = RootCertStore::empty();
            roots.add_parsable_certificates(trusted);
            roots
        });
        let provider = rustls::crypto::aws_lc_rs::default_provider();
        let algorithms = provider.signature_verification_algorithms;
        let verifier = Verifier { roots, checks_name: self.mode == Mode::VerifyFull, algorithms };
        let builder = ClientConfig::builder_with_provider(provider.into()).with_safe_default_protocol_versions()?;
        let builder = builder.dangerous().with_custom_certificate_verifier(Arc::new(verifier));
        Ok(MakeRustlsConnect::new(match &self.identity {
            Some((certificate, key)) => builder.with_client_auth_cert(
                certificates(certificate)?,
                PrivateKeyDer::from_pem_file(key).map_err(|error| format!("{}: {error}", key.display()))?,
            )?,
            None => builder.with_no_client_auth(),
        }))
    }
}

fn certificates(file: &Path) -> Result<Vec<CertificateDer<'static>>, String> {
    match CertificateDer::pem_file_iter(file).and_then(Iterator::collect::<Result<Vec<_>, _>>) {
        Ok(found) if found.is_empty() => Err(format!("{} holds no certificate in PEM form", file.display())),
        read => read.map_err(|error| format!("{}: {error}", file.display())),
    }
}

/// Makes those of the usual checks that the mode asks for.
#[derive(Debug)]
struct Verifier {
    roots: Option<RootCertStore>,
    checks_name: bool,
    algorithms: WebPkiSupportedAlgorithms,
}

impl ServerCertVerifier for Verifier {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer,
        intermediates: &[CertificateDer],
        name: &ServerName,
        _: &[u8],
        now: UnixTime,
    ) -> Result<ServerCertVerified, rustls::Error> {
        let certificate = ParsedCertificate::try_from(certificate)?;
        if let Some(roots) = &self.roots {
            verify_server_cert_signed_by_trust_anchor(&certificate, roots, intermediates, now, self.algorithms.all)?;
        }
        if self.checks_name {
            verify_server_name(&certificate, name)?;
        }
        Ok(ServerCertVerified::assertion())
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}
