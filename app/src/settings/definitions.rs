//! The name, default and help text of every setting, in the order in which `--help` lists them.

use super::sources::Setting;

/// Declares each setting as a constant, and `SETTINGS` as the list of them all.
macro_rules! settings {
    ($($constant:ident = $setting:expr;)*) => {
        $(pub const $constant: Setting = $setting;)*

        /// Every setting, from which the flags and the keys of the TOML file are derived.
        pub const SETTINGS: &[Setting] = &[$($constant),*];
    };
}

settings! {
    CONFIG = Setting {
        name: "config",
        value_name: Some("FILE"),
        default: None,
        help: "A TOML file with any of these settings [default: /etc/duan/duan.toml, if there is \
               one]",
    };
    LISTEN = Setting {
        name: "listen",
        value_name: Some("ADDRESS"),
        default: None,
        help: "Where to accept connections [default: 127.0.0.1:8080, or with --tls port 443 on \
               all interfaces]",
    };
    PUBLIC_URL = Setting {
        name: "public-url",
        value_name: Some("URL"),
        default: None,
        help: "The base of short links, which may hold a sub-path [default: http:// and the \
               listen address]",
    };
    TLS = Setting {
        name: "tls",
        value_name: Some("off|auto|files"),
        default: Some("off"),
        help: "Speak HTTPS, with certificates that are ordered by ACME or read from files",
    };
    TLS_CERT = Setting {
        name: "tls-cert",
        value_name: Some("FILE"),
        default: None,
        help: "The certificate chain for --tls files, as PEM; read again when it changes",
    };
    TLS_KEY = Setting {
        name: "tls-key",
        value_name: Some("FILE"),
        default: None,
        help: "Its private key, as PEM",
    };
    HTTP_LISTEN = Setting {
        name: "http-listen",
        value_name: Some("off|ADDRESS"),
        default: None,
        help: "Where to accept plain HTTP beside TLS [default: port 80 at the IP address of --listen]",
    };
    ACME_DIRECTORY = Setting {
        name: "acme-directory",
        value_name: Some("URL"),
        default: Some("https://acme-v02.api.letsencrypt.org/directory"),
        help: "The certificate authority for --tls auto, whose terms you thereby accept",
    };
    ACME_EMAIL = Setting {
        name: "acme-email",
        value_name: Some("ADDRESS"),
        default: None,
        help: "Where that authority can reach you",
    };
    ACME_CA = Setting {
        name: "acme-ca",
        value_name: Some("FILE"),
        default: None,
        help: "The roots by which its own certificate is checked, as PEM [default: the system's]",
    };
    DNS_SERVER = Setting {
        name: "dns-server",
        value_name: Some("ADDRESS"),
        default: None,
        help: "The name server with which domains are checked [default: the system's]",
    };
    LAN = Setting {
        name: "lan",
        value_name: None,
        default: Some("off"),
        help: "Listen on the local network and use that address in links",
    };
    DATA_DIR = Setting {
        name: "data-dir",
        value_name: Some("FOLDER"),
        default: Some("./data"),
        help: "Holds the SQLite file, the click journal and a list of the domains",
    };
    DATABASE_URL = Setting {
        name: "database-url",
        value_name: Some("URL"),
        default: None,
        help: "postgres://… or sqlite:FILE [default: SQLite in the data directory]",
    };
    DATABASE_CONNECTIONS = Setting {
        name: "database-connections",
        value_name: Some("N"),
        default: None,
        help: "The most connections to Postgres [default: 21, or 9 behind PgBouncer]",
    };
    REDIS_URL = Setting {
        name: "redis-url",
        value_name: Some("URL"),
        default: None,
        help: "A Redis or Valkey for nodes to share: redis://… or rediss://…",
    };
    TRUSTED_PROXIES = Setting {
        name: "trusted-proxies",
        value_name: Some("NETWORKS"),
        default: None,
        help: "Comma-separated addresses or CIDRs whose X-Forwarded-For is believed",
    };
    RATE_LIMITS = Setting {
        name: "rate-limits",
        value_name: Some("on|off"),
        default: Some("on"),
        help: "Limit failed sign-ins, API calls, mails, uploads and reports",
    };
    OUTBOUND = Setting {
        name: "outbound",
        value_name: Some("public|services|off"),
        default: Some("public"),
        help: "Which hosts Duan may send requests to; services are the mail server, the \
               OpenID provider and the certificate authority",
    };
    OUTBOUND_ALLOW = Setting {
        name: "outbound-allow",
        value_name: Some("NETWORKS"),
        default: None,
        help: "Private CIDRs that Duan may send requests to as well",
    };
    SMTP_URL = Setting {
        name: "smtp-url",
        value_name: Some("URL"),
        default: None,
        help: "The mail server, such as smtps://USER:PASSWORD@HOST",
    };
    MAIL_FROM = Setting {
        name: "mail-from",
        value_name: Some("ADDRESS"),
        default: None,
        help: "The sender of mails",
    };
    OIDC_ISSUER = Setting {
        name: "oidc-issuer",
        value_name: Some("URL"),
        default: None,
        help: "An OpenID provider through which people can sign in",
    };
    OIDC_CLIENT_ID = Setting {
        name: "oidc-client-id",
        value_name: Some("ID"),
        default: None,
        help: "Duan's name at that provider",
    };
    OIDC_CLIENT_SECRET = Setting {
        name: "oidc-client-secret",
        value_name: Some("SECRET"),
        default: None,
        help: "Its secret, unless it is a public client",
    };
    OIDC_NAME = Setting {
        name: "oidc-name",
        value_name: Some("NAME"),
        default: None,
        help: "What the sign-in button calls the provider [default: its host]",
    };
    OIDC_TRUST_EMAIL = Setting {
        name: "oidc-trust-email",
        value_name: None,
        default: Some("off"),
        help: "Take every email address from the provider as verified",
    };
    CODE_STRATEGY = Setting {
        name: "code-strategy",
        value_name: Some("sequence|hash|random"),
        default: Some("sequence"),
        help: "How codes are generated",
    };
    CODE_LENGTH = Setting {
        name: "code-length",
        value_name: Some("N"),
        default: None,
        help: "The shortest sequence or random code, check character included [default: 6]",
    };
    CODE_ALPHABET = Setting {
        name: "code-alphabet",
        value_name: Some("base62|print|CHARACTERS"),
        default: None,
        help: "The characters of codes; remembered [at first: base62]",
    };
    CODE_SCRAMBLE = Setting {
        name: "code-scramble",
        value_name: Some("on|off"),
        default: None,
        help: "Shuffle the alphabet and permute sequence numbers; remembered [at first: on]",
    };
    CODE_OFFSET = Setting {
        name: "code-offset",
        value_name: Some("N"),
        default: None,
        help: "The lowest permanent sequence number; remembered [at first: 0]",
    };
    CODE_RANDOM_POSITIONS = Setting {
        name: "code-random-positions",
        value_name: Some("none|1,3,5"),
        default: None,
        help: "Where sequence codes get extra random characters; remembered [at first: none]",
    };
    CODE_RANGES = Setting {
        name: "code-ranges",
        value_name: Some("off|on|RANGES"),
        default: None,
        help: "Give expiring links codes that are recycled once purged; remembered [at first: \
               off]",
    };
    PURGE_AFTER = Setting {
        name: "purge-after",
        value_name: Some("off|TIME"),
        default: Some("off"),
        help: "Delete links, with their statistics, this long after they expire, such as 90d",
    };
    GEOIP = Setting {
        name: "geoip",
        value_name: Some("FILE"),
        default: None,
        help: "An .mmdb file that gives visitors' countries and cities",
    };
    COUNTRY_HEADER = Setting {
        name: "country-header",
        value_name: Some("NAME"),
        default: None,
        help: "The header in which a trusted proxy names a visitor's country, such as \
               CF-IPCountry",
    };
    CLICK_RETENTION = Setting {
        name: "click-retention",
        value_name: Some("off|TIME"),
        default: Some("off"),
        help: "Prune single clicks after this long, such as 365d; totals and roll-ups stay",
    };
    BACKUP_DIR = Setting {
        name: "backup-dir",
        value_name: Some("FOLDER"),
        default: None,
        help: "Make regular backups in this folder",
    };
    BACKUP_EVERY = Setting {
        name: "backup-every",
        value_name: Some("TIME"),
        default: Some("1d"),
        help: "How often, such as 6h",
    };
    BACKUP_KEEP = Setting {
        name: "backup-keep",
        value_name: Some("N"),
        default: Some("7"),
        help: "How many of them are kept",
    };
    CACHE_SIZE = Setting {
        name: "cache-size",
        value_name: Some("MIB"),
        default: Some("128"),
        help: "Memory for links, so that their visits need no database",
    };
    JOURNAL_LIMIT = Setting {
        name: "journal-limit",
        value_name: Some("MIB"),
        default: Some("1024"),
        help: "Disk space for clicks that wait to be counted",
    };
    MAX_CONNECTIONS = Setting {
        name: "max-connections",
        value_name: Some("N"),
        default: Some("4096"),
        help: "Past this many, the connections that have been quiet longest are closed",
    };
    LOG_LEVEL = Setting {
        name: "log-level",
        value_name: Some("LEVEL"),
        default: Some("info"),
        help: "error, warn, info or debug",
    };
    LOG_FORMAT = Setting {
        name: "log-format",
        value_name: Some("text|json"),
        default: Some("text"),
        help: "How log lines are written",
    };
}
