//! URLs and IP addresses as logs have them. A URL may be just a path and a query, and need not be well formed.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr};

use arrow::array::ArrayRef;
use ipnet::IpNet;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{Args, Declaration, partial, scalar};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[rustfmt::skip]
pub const FUNCTIONS: &[Declaration] = &[
    scalar("url_scheme(url text) -> text", |args| args.map1(|url| Url::of(url).scheme)).help("The scheme, or NULL.", "url_scheme('https://example.com/a')", "https"),
    scalar("url_host(url text) -> text", |args| args.map1(|url| Url::of(url).host_and_port().map(|(host, _)| host))).help("The host, or NULL.", "url_host('https://me@example.com:8080/a')", "example.com"),
    scalar("url_port(url text) -> bigint", |args| args.map1(|url| Url::of(url).host_and_port().and_then(|(_, port)| port))).help("The port, or NULL.", "url_port('https://example.com:8080/a')", "8080"),
    scalar("url_path(url text) -> text", |args| args.map1(|url| Url::of(url).path)).help("The path.", "url_path('/shop/cart?id=7')", "/shop/cart"),
    scalar("url_query(url text) -> text", |args| args.map1(|url| Url::of(url).query)).help("What follows `?`, or NULL.", "url_query('/cart?id=7#top')", "id=7"),
    scalar("url_fragment(url text) -> text", |args| args.map1(|url| Url::of(url).fragment)).help("What follows `#`, or NULL.", "url_fragment('/cart#top')", "top"),
    scalar("url_param(url text, name text) -> text", |args| args.map2(parameter)).help("A query parameter's first value, decoded, or NULL.", "url_param('/find?q=map+reduce%21', 'q')", "map reduce!"),
    scalar("url_encode(s text) -> text", |args| args.map1(|s| Cow::from(utf8_percent_encode(s, RESERVED)))).help("Percent-encodes.", "url_encode('a b/c')", "a%20b%2Fc"),
    scalar("url_decode(s text) -> text", |args| args.map1(decoded)).help("Undoes percent-encoding. Text that would not be UTF-8 stays as it is.", "url_decode('a%20b')", "a b"),
    partial("ip_in_range(ip text, network text) -> boolean", in_range).help("Whether an IPv4 or IPv6 address is in a CIDR range. NULL if it is no address.", "ip_in_range('10.1.2.3', '10.0.0.0/8')", "true"),
    scalar("ip_network(ip text, bits bigint) -> text", |args| args.map2(|ip, bits: i64| Some(IpNet::new(address(ip)?, bits.try_into().ok()?).ok()?.trunc().to_string())))
        .help("The range of so many bits that the address is in.", "ip_network('10.1.2.3', 16)", "10.1.0.0/16"),
    scalar("ip_is_private(ip text) -> boolean", |args| args.map1(|ip| address(ip).map(is_private))).help("Whether the address is private, loopback or link-local.", "ip_is_private('192.168.0.9')", "true"),
    scalar("ipv4_to_int|inet_aton(ip text) -> bigint", |args| args.map1(|ip: &str| ip.parse().ok().map(|ip: Ipv4Addr| i64::from(ip.to_bits()))))
        .help("An IPv4 address as a number, or NULL.", "ipv4_to_int('0.0.1.2')", "258"),
    scalar("int_to_ipv4|inet_ntoa(n bigint) -> text", |args| args.map1(|n: i64| u32::try_from(n).ok().map(|bits| Ipv4Addr::from(bits).to_string())))
        .help("A number as an IPv4 address, or NULL.", "int_to_ipv4(258)", "0.0.1.2"),
];

pub struct Url<'a> {
    pub scheme: Option<&'a str>,
    pub authority: Option<&'a str>,
    pub path: &'a str,
    pub query: Option<&'a str>,
    pub fragment: Option<&'a str>,
}

fn cut(text: &str, mark: char) -> (&str, Option<&str>) {
    text.split_once(mark)
        .map_or((text, None), |(before, after)| (before, Some(after)))
}

impl<'a> Url<'a> {
    #[inline]
    pub fn of(text: &'a str) -> Url<'a> {
        let (rest, fragment) = cut(text, '#');
        let (rest, query) = cut(rest, '?');
        let (scheme, rest) = match rest.split_once(':') {
            Some((scheme, rest)) if rest.starts_with("//") && !scheme.contains('/') => {
                (Some(scheme), rest)
            }
            _ => (None, rest),
        };
        let parts = rest
            .strip_prefix("//")
            .filter(|_| scheme.is_some())
            .map(|rest| rest.split_at(rest.find('/').unwrap_or(rest.len())));
        Url {
            scheme,
            authority: parts.map(|parts| parts.0),
            path: parts.map_or(rest, |parts| parts.1),
            query,
            fragment,
        }
    }

    pub fn host_and_port(&self) -> Option<(&'a str, Option<i64>)> {
        let address = self.authority?.rsplit('@').next()?;
        let with_port = address
            .rsplit_once(':')
            .and_then(|(host, port)| Some((host, Some(port.parse().ok()?))));
        Some(with_port.unwrap_or((address, None)))
    }
}

fn decoded(text: &str) -> Cow<'_, str> {
    percent_decode_str(text)
        .decode_utf8()
        .unwrap_or(text.into())
}

fn parameter(url: &str, name: &str) -> Option<String> {
    let mut pairs = Url::of(url).query?.split('&').map(|pair| cut(pair, '='));
    let (_, value) = pairs.find(|(key, _)| decoded(key) == name)?;
    Some(decoded(&value.unwrap_or_default().replace('+', " ")).into_owned())
}

fn address(text: &str) -> Option<IpAddr> {
    text.parse()
        .ok()
        .map(|address: IpAddr| address.to_canonical())
}

fn is_private(address: IpAddr) -> bool {
    match address {
        IpAddr::V4(address) => {
            address.is_private() || address.is_loopback() || address.is_link_local()
        }
        IpAddr::V6(address) => {
            address.is_unique_local() || address.is_loopback() || address.is_unicast_link_local()
        }
    }
}

fn in_range(args: &Args) -> Result<ArrayRef> {
    let mut last = None;
    args.map2(|ip, text: &str| {
        let network = match last {
            Some((known, network)) if known == text => network,
            _ => {
                let network = text
                    .parse::<IpNet>()
                    .ok()
                    .or_else(|| address(text).map(IpNet::from));
                last.insert((
                    text,
                    network.ok_or_else(|| {
                        Error::value(format!(
                            "{} is not a range such as 10.0.0.0/8",
                            excerpt(text)
                        ))
                    })?,
                ))
                .1
            }
        };
        Ok(address(ip).map(|address| network.contains(&address)))
    })
}
