//! URLs and IP addresses as logs have them.
//!
//! A [`Url`] is only cut into its parts, and never checked: a log may have just a path and a query,
//! or whatever a client sent.

use std::borrow::Cow;
use std::net::{IpAddr, Ipv4Addr};

use arrow::array::ArrayRef;
use ipnet::IpNet;
use mrsql_base::error::excerpt;
use mrsql_base::{Error, Result};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::declaration::{Declaration, fallible, scalar};
use crate::kernel::{Args, LastParsed};

/// What `url_encode` escapes: all but letters, digits and the four marks that mean nothing in a
/// URL.
const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');

#[rustfmt::skip]
pub(super) const FUNCTIONS: &[Declaration] = &[
    scalar("url_scheme(url text) -> text", |args| args.map1(|url| Url::of(url).scheme))
        .help("The scheme, or NULL.", "url_scheme('https://example.com/a')", "https"),
    scalar("url_host(url text) -> text", |args| args.map1(|url| Url::of(url).host()))
        .help("The host, or NULL.", "url_host('https://me@example.com:8080/a')", "example.com"),
    scalar("url_port(url text) -> bigint", |args| args.map1(|url| Url::of(url).port()))
        .help("The port, or NULL.", "url_port('https://example.com:8080/a')", "8080"),
    scalar("url_path(url text) -> text", |args| args.map1(|url| Url::of(url).path))
        .help("The path.", "url_path('/shop/cart?id=7')", "/shop/cart"),
    scalar("url_query(url text) -> text", |args| args.map1(|url| Url::of(url).query))
        .help("What follows `?`, or NULL.", "url_query('/cart?id=7#top')", "id=7"),
    scalar("url_fragment(url text) -> text", |args| args.map1(|url| Url::of(url).fragment))
        .help("What follows `#`, or NULL.", "url_fragment('/cart#top')", "top"),
    scalar("url_param(url text, name text) -> text", |args| args.map2(query_parameter))
        .help(
            "A query parameter's first value, decoded, or NULL.",
            "url_param('/find?q=map+reduce%21', 'q')", "map reduce!",
        ),
    scalar("url_encode(s text) -> text", |args| args.map1(percent_encoded))
        .help("Percent-encodes.", "url_encode('a b/c')", "a%20b%2Fc"),
    scalar("url_decode(s text) -> text", |args| args.map1(percent_decoded))
        .help(
            "Undoes percent-encoding. Text that would not be UTF-8 stays as it is.",
            "url_decode('a%20b')", "a b",
        ),
    fallible("ip_in_range(ip text, network text) -> boolean", is_in_network)
        .help(
            "Whether an IPv4 or IPv6 address is in a CIDR range. NULL if it is no address.",
            "ip_in_range('10.1.2.3', '10.0.0.0/8')", "true",
        ),
    scalar("ip_network(ip text, bits bigint) -> text", |args| args.map2(network_of))
        .help(
            "The range of so many bits that the address is in.",
            "ip_network('10.1.2.3', 16)", "10.1.0.0/16",
        ),
    scalar("ip_is_private(ip text) -> boolean", |args| args.map1(is_private))
        .help(
            "Whether the address is private, loopback or link-local.",
            "ip_is_private('192.168.0.9')", "true",
        ),
    scalar("ipv4_to_int|inet_aton(ip text) -> bigint", |args| args.map1(ipv4_to_integer))
        .help("An IPv4 address as a number, or NULL.", "ipv4_to_int('0.0.1.2')", "258"),
    scalar("int_to_ipv4|inet_ntoa(n bigint) -> text", |args| args.map1(integer_to_ipv4))
        .help("A number as an IPv4 address, or NULL.", "int_to_ipv4(258)", "0.0.1.2"),
];

/// The parts of `scheme://authority/path?query#fragment`.
pub(crate) struct Url<'a> {
    pub scheme: Option<&'a str>,
    /// `user@host:port`, of which only the host must be there.
    pub authority: Option<&'a str>,
    pub path: &'a str,
    pub query: Option<&'a str>,
    pub fragment: Option<&'a str>,
}

impl<'a> Url<'a> {
    #[inline]
    pub fn of(text: &'a str) -> Url<'a> {
        let (rest, fragment) = split_at_first(text, '#');
        let (rest, query) = split_at_first(rest, '?');
        let mut url = Url {
            scheme: None,
            authority: None,
            path: rest,
            query,
            fragment,
        };
        // In `/go/http://elsewhere` the scheme is only a part of the path.
        if let Some((scheme, rest)) = rest.split_once(':')
            && let Some(rest) = rest.strip_prefix("//")
            && !scheme.contains('/')
        {
            let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
            url.scheme = Some(scheme);
            url.authority = Some(authority);
            url.path = path;
        }
        url
    }

    pub fn host(&self) -> Option<&'a str> {
        self.host_and_port().map(|(host, _)| host)
    }

    fn port(&self) -> Option<i64> {
        self.host_and_port().and_then(|(_, port)| port)
    }

    fn host_and_port(&self) -> Option<(&'a str, Option<i64>)> {
        let address = self.authority?.rsplit('@').next()?;
        // The last colon of `[::1]` is followed by no number, and so belongs to the host.
        if let Some((host, port)) = address.rsplit_once(':')
            && let Ok(port) = port.parse()
        {
            return Some((host, Some(port)));
        }
        Some((address, None))
    }
}

/// What precedes the mark, and what follows it if it is there.
fn split_at_first(text: &str, mark: char) -> (&str, Option<&str>) {
    match text.split_once(mark) {
        Some((before, after)) => (before, Some(after)),
        None => (text, None),
    }
}

fn percent_encoded(text: &str) -> Cow<'_, str> {
    utf8_percent_encode(text, ESCAPED).into()
}

fn percent_decoded(text: &str) -> Cow<'_, str> {
    let decoded = percent_decode_str(text).decode_utf8();
    decoded.unwrap_or(text.into())
}

fn query_parameter(url: &str, name: &str) -> Option<String> {
    for pair in Url::of(url).query?.split('&') {
        let (key, value) = split_at_first(pair, '=');
        if percent_decoded(key) == name {
            // A form writes a space as a plus.
            let value = value.unwrap_or_default().replace('+', " ");
            return Some(percent_decoded(&value).into_owned());
        }
    }
    None
}

/// An IPv4 address that is written as IPv6, such as `::ffff:10.0.0.1`, is read as IPv4.
fn parse_address(text: &str) -> Option<IpAddr> {
    let address: IpAddr = text.parse().ok()?;
    Some(address.to_canonical())
}

/// An address alone is a network of one.
fn parse_network(text: &str) -> Result<IpNet> {
    if let Ok(network) = text.parse() {
        return Ok(network);
    }
    let Some(address) = parse_address(text) else {
        let problem = format!("{} is not a range such as 10.0.0.0/8", excerpt(text));
        return Err(Error::value(problem));
    };
    Ok(address.into())
}

fn is_in_network(args: &Args) -> Result<ArrayRef> {
    let mut networks = LastParsed::new();
    args.map2(|ip, network| {
        let network = networks.get(network, parse_network)?;
        Ok(parse_address(ip).map(|address| network.contains(&address)))
    })
}

fn network_of(ip: &str, prefix_bits: i64) -> Option<String> {
    let prefix_bits = u8::try_from(prefix_bits).ok()?;
    let network = IpNet::new(parse_address(ip)?, prefix_bits).ok()?;
    Some(network.trunc().to_string())
}

fn is_private(ip: &str) -> Option<bool> {
    Some(match parse_address(ip)? {
        IpAddr::V4(address) => {
            address.is_private() || address.is_loopback() || address.is_link_local()
        }
        IpAddr::V6(address) => {
            address.is_unique_local() || address.is_loopback() || address.is_unicast_link_local()
        }
    })
}

fn ipv4_to_integer(ip: &str) -> Option<i64> {
    let address: Ipv4Addr = ip.parse().ok()?;
    Some(address.to_bits().into())
}

fn integer_to_ipv4(number: i64) -> Option<String> {
    let bits = u32::try_from(number).ok()?;
    Some(Ipv4Addr::from(bits).to_string())
}
