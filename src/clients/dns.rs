//! Looks up the DNS records of domains. Nothing is cached, so a record counts as soon as the name
//! server has it.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use hickory_resolver::TokioResolver;
use hickory_resolver::config::{LookupIpStrategy, NameServerConfig, ResolverConfig};
use hickory_resolver::net::NetError;
use hickory_resolver::net::runtime::TokioRuntimeProvider;
use hickory_resolver::proto::rr::RData;
use url::Host;

/// How long each of the two attempts waits. A page waits for these lookups.
const TIMEOUT: Duration = Duration::from_millis(1500);

/// The name server to ask.
#[derive(Clone, Copy, Debug)]
pub enum NameServer {
    System,
    At(SocketAddr),
}

impl NameServer {
    /// Returns the sorted IP addresses of a host, which may be an IP address itself.
    pub async fn addresses(self, host: &str) -> Result<Vec<IpAddr>, NetError> {
        let mut addresses: Vec<IpAddr> = match Host::parse(host) {
            Ok(Host::Ipv4(address)) => vec![address.into()],
            Ok(Host::Ipv6(address)) => vec![address.into()],
            _ => match self.resolver()?.lookup_ip(fully_qualified(host)).await {
                Ok(lookup) => lookup.iter().collect(),
                Err(error) if error.is_no_records_found() => Vec::new(),
                Err(error) => return Err(error),
            },
        };
        addresses.sort();
        Ok(addresses)
    }

    /// Returns the texts of a name's TXT records.
    pub async fn texts(self, name: &str) -> Result<Vec<String>, NetError> {
        let lookup = match self.resolver()?.txt_lookup(fully_qualified(name)).await {
            Err(error) if error.is_no_records_found() => return Ok(Vec::new()),
            outcome => outcome?,
        };
        let texts = lookup
            .answers()
            .iter()
            .filter_map(|record| match &record.data {
                RData::TXT(text) => Some(text.to_string()),
                _ => None,
            });
        Ok(texts.collect())
    }

    fn resolver(self) -> Result<TokioResolver, NetError> {
        let mut builder = match self {
            Self::System => TokioResolver::builder_tokio()?,
            Self::At(address) => {
                let mut server = NameServerConfig::udp_and_tcp(address.ip());
                for connection in &mut server.connections {
                    connection.port = address.port();
                }
                let config = ResolverConfig::from_name_servers(vec![server]);
                TokioResolver::builder_with_config(config, TokioRuntimeProvider::default())
            }
        };
        let options = builder.options_mut();
        options.ip_strategy = LookupIpStrategy::Ipv4AndIpv6;
        options.timeout = TIMEOUT;
        options.attempts = 1;
        builder.build()
    }
}

/// Ends a name with a dot, so that the system's search domains are not tried.
fn fully_qualified(name: &str) -> String {
    format!("{name}.")
}
