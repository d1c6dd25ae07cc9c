//! Sets up the client of a bucket: whose keys it signs with, where it connects, and how long it keeps trying.

use std::io;
use std::time::Duration;

use mrsql_base::boolean;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey};
use object_store::{BackoffConfig, ClientConfigKey, RetryConfig};

use super::profile::{Profile, variable};
use super::runtime::described;

/// Long enough to sit out a restart or a spell of throttling.
const RETRY_PERIOD: Duration = Duration::from_secs(60);
const FIRST_PAUSE: Duration = Duration::from_millis(200);
/// As many as fit the period, even if no pause grows.
const RETRIES_IN_PERIOD: usize = 300;
const LONGEST_PAUSE: Duration = Duration::from_secs(10);
/// What each pause may grow by. The client picks at random below that, so that many tasks do not retry in step.
const PAUSE_GROWTH: f64 = 4.0;
/// For the service that gives a machine its keys. Most machines have none, and their users should not wait a minute.
const ROLE_RETRIES: usize = 3;
/// The client's own limit on a request is too short for the copy of a large file.
const REQUEST_TIMEOUT: &str = "10m";

/// In order of precedence.
const ENDPOINT_VARIABLES: [&str; 3] = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"];

/// What the environment says comes first, and the profile fills in the rest.
pub(super) fn connect(root: &str) -> io::Result<AmazonS3> {
    let profile = Profile::in_use()?;
    let mut builder = AmazonS3Builder::from_env().with_url(root);

    let region = variable("AWS_REGION").or_else(|| variable("AWS_DEFAULT_REGION"));
    if let Some(region) = region.or_else(|| profile.region()) {
        builder = builder.with_region(region);
    }
    let endpoint = ENDPOINT_VARIABLES.into_iter().find_map(variable);
    if let Some(endpoint) = endpoint.or_else(|| profile.endpoint()) {
        // Naming an endpoint with http:// is the user's consent to it.
        builder = builder.with_allow_http(endpoint.starts_with("http://"));
        builder = builder.with_endpoint(endpoint);
    }
    if variable("AWS_TIMEOUT").is_none() {
        let timeout = AmazonS3ConfigKey::Client(ClientConfigKey::Timeout);
        builder = builder.with_config(timeout, REQUEST_TIMEOUT);
    }

    let builder = with_keys(builder, &profile)?;
    let builder = builder.with_retry(retries(most_retries()?));
    builder.build().map_err(described)
}

/// The keys are the profile's, or else the environment's, or else those of the machine's role.
fn with_keys(builder: AmazonS3Builder, profile: &Profile) -> io::Result<AmazonS3Builder> {
    let is_anonymous =
        variable("AWS_SKIP_SIGNATURE").is_some_and(|value| boolean(&value) == Some(true));
    if is_anonymous {
        return Ok(builder);
    }
    if let Some(credentials) = profile.credentials()? {
        return Ok(builder.with_credentials(credentials));
    }
    if variable("AWS_ACCESS_KEY_ID").is_some() {
        return Ok(builder);
    }
    let impatient = builder.clone().with_retry(retries(ROLE_RETRIES));
    let role = impatient.build().map_err(described)?;
    Ok(builder.with_credentials(role.credentials().clone()))
}

fn retries(max_retries: usize) -> RetryConfig {
    RetryConfig {
        backoff: BackoffConfig {
            init_backoff: FIRST_PAUSE,
            max_backoff: LONGEST_PAUSE,
            base: PAUSE_GROWTH,
        },
        max_retries,
        retry_timeout: RETRY_PERIOD,
    }
}

/// Without `AWS_MAX_ATTEMPTS`, only time ends the retries.
fn most_retries() -> io::Result<usize> {
    let Some(text) = variable("AWS_MAX_ATTEMPTS") else {
        return Ok(RETRIES_IN_PERIOD);
    };
    match text.parse::<usize>() {
        Ok(attempts @ 1..) => Ok(attempts - 1),
        _ => Err(io::Error::other(format!(
            "AWS_MAX_ATTEMPTS must be a whole number from 1, and is \"{text}\""
        ))),
    }
}
