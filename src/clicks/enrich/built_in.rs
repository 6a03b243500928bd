//! The table of countries that is compiled in, for visitors whom nothing else locates.
//!
//! It is the IPFire Location database (CC BY-SA 4.0), as the Tor Project packs it: the sorted first
//! addresses of all ranges, and beside each its country.

use std::net::IpAddr;
use std::num::NonZeroU16;

/// The table's codes that name a region or a former state, and no country of ISO 3166.
const NOT_COUNTRIES: [&[u8; 2]; 9] = [
    b"AB", b"AN", b"AP", b"CS", b"EU", b"OS", b"SU", b"UK", b"ZZ",
];

/// Returns the two letters of the ISO code of the country in which an IP address is used.
pub(super) fn country_of(address: IpAddr) -> Option<[u8; 2]> {
    let packed = match address.to_canonical() {
        IpAddr::V4(address) => {
            look_up(tor_geoip_db::ipv4s(), tor_geoip_db::ipv4c(), address.into())
        }
        IpAddr::V6(address) => {
            look_up(tor_geoip_db::ipv6s(), tor_geoip_db::ipv6c(), address.into())
        }
    };
    let code = packed?.get().to_le_bytes();
    (!NOT_COUNTRIES.contains(&&code)).then_some(code)
}

fn look_up<Address: Ord>(
    range_starts: &[Address],
    countries: &[Option<NonZeroU16>],
    address: Address,
) -> Option<NonZeroU16> {
    let ranges_begun = range_starts.partition_point(|start| *start <= address);
    *countries.get(ranges_begun.checked_sub(1)?)?
}
