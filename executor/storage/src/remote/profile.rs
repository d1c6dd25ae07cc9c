//! The profiles in `~/.aws/config` and `~/.aws/credentials`.
//!
//! A profile says which account to act as. One that cannot be followed is refused, and so is a doubt about which keys
//! are meant: falling back on other keys could write to another account's bucket.

use std::collections::BTreeMap;
use std::io::{self, ErrorKind};
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex};
use std::{env, fs};

use chrono::{DateTime, TimeDelta, Utc};
use mrsql_base::locked;
use object_store::aws::{AwsCredential, AwsCredentialProvider};
use object_store::{CredentialProvider, StaticCredentialProvider};
use serde::Deserialize;

const DEFAULT_PROFILE: &str = "default";
/// Settings whose meaning takes AWS's own tools to work out.
const UNSUPPORTED_SETTINGS: [&str; 6] = [
    "role_arn",
    "web_identity_token_file",
    "sso_session",
    "sso_start_url",
    "login_session",
    "services",
];
/// Keys are renewed this long before they expire, so that none does while a request is on its way.
const RENEWAL_MARGIN: TimeDelta = TimeDelta::minutes(2);

type Settings = BTreeMap<String, String>;

/// The value of an environment variable, unless it is unset or empty.
pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

#[derive(Default)]
pub(super) struct Profile {
    name: String,
    settings: Settings,
}

impl Profile {
    /// The one that `AWS_PROFILE` names. Otherwise it is the default one, unless the environment has keys of its own.
    pub(super) fn in_use() -> io::Result<Profile> {
        let named = variable("AWS_PROFILE").or_else(|| variable("AWS_DEFAULT_PROFILE"));
        if let Some(name) = named {
            let missing = || io::Error::other(format!("there is no AWS profile \"{name}\""));
            return Profile::read(&name)?.ok_or_else(missing);
        }
        let has_keys = variable("AWS_ACCESS_KEY_ID").is_some();
        let has_token = variable("AWS_WEB_IDENTITY_TOKEN_FILE").is_some();
        if has_keys || has_token {
            return Ok(Profile::default());
        }
        Ok(Profile::read(DEFAULT_PROFILE)?.unwrap_or_default())
    }

    fn read(name: &str) -> io::Result<Option<Profile>> {
        let config = read_file("AWS_CONFIG_FILE", "config")?;
        let credentials = read_file("AWS_SHARED_CREDENTIALS_FILE", "credentials")?;
        // A later section overrides an earlier one.
        let mut sections = vec![];
        if name == DEFAULT_PROFILE {
            sections.extend(section(&config, name));
        }
        sections.extend(section(&config, &format!("profile {name}")));
        sections.extend(section(&credentials, name));
        if sections.is_empty() {
            return Ok(None);
        }
        Ok(Some(Profile {
            name: name.to_owned(),
            settings: sections.into_iter().flatten().collect(),
        }))
    }

    fn setting(&self, name: &str) -> Option<String> {
        self.settings
            .get(name)
            .filter(|value| !value.is_empty())
            .cloned()
    }

    pub(super) fn region(&self) -> Option<String> {
        self.setting("region")
    }

    pub(super) fn endpoint(&self) -> Option<String> {
        self.setting("s3.endpoint_url")
            .or_else(|| self.setting("endpoint_url"))
    }

    /// The keys to sign with, unless the profile leaves them to the environment or to the machine's role.
    pub(super) fn credentials(&self) -> io::Result<Option<AwsCredentialProvider>> {
        for setting in UNSUPPORTED_SETTINGS {
            if self.settings.contains_key(setting) {
                return Err(self.refusal(&format!(
                    "has {setting}, which mrsql cannot follow: unset AWS_PROFILE, and set the variables that \
                     `aws configure export-credentials --format env` gives for it"
                )));
            }
        }
        if let Some(keys) = self.written_keys()? {
            self.check_against_environment(&keys)?;
            return Ok(Some(Arc::new(StaticCredentialProvider::new(keys))));
        }
        if let Some(command) = self.setting("credential_process") {
            let issued = Issued::by(&command)
                .map_err(|error| self.refusal(&format!("gives no keys: {error}")))?;
            self.check_against_environment(&issued.keys)?;
            let issued = Mutex::new(issued);
            return Ok(Some(Arc::new(CredentialProcess { command, issued })));
        }
        Ok(None)
    }

    fn written_keys(&self) -> io::Result<Option<AwsCredential>> {
        let key_id = self.setting("aws_access_key_id");
        let secret_key = self.setting("aws_secret_access_key");
        match (key_id, secret_key) {
            (Some(key_id), Some(secret_key)) => Ok(Some(AwsCredential {
                key_id,
                secret_key,
                token: self.setting("aws_session_token"),
            })),
            (None, None) => Ok(None),
            _ => Err(self.refusal("needs both aws_access_key_id and aws_secret_access_key")),
        }
    }

    fn check_against_environment(&self, keys: &AwsCredential) -> io::Result<()> {
        if variable("AWS_ACCESS_KEY_ID").is_some_and(|key_id| key_id != keys.key_id) {
            return Err(self.refusal(
                "has other keys than AWS_ACCESS_KEY_ID: unset that variable or AWS_PROFILE",
            ));
        }
        Ok(())
    }

    fn refusal(&self, problem: &str) -> io::Error {
        io::Error::other(format!("the AWS profile \"{}\" {problem}", self.name))
    }
}

/// The text of the file that a variable names, or else of `~/.aws/<name>`. One that is missing is empty.
fn read_file(path_variable: &str, name: &str) -> io::Result<String> {
    let in_home = || Some(env::home_dir()?.join(".aws").join(name));
    let Some(path) = variable(path_variable).map(PathBuf::from).or_else(in_home) else {
        return Ok(String::new());
    };
    // A service often runs with a home that it may not enter.
    if !path.exists() {
        return Ok(String::new());
    }
    fs::read_to_string(&path)
        .map_err(|error| io::Error::other(format!("{}: {error}", path.display())))
}

/// The settings under `[heading]`. Those indented below an empty one, such as `s3 =`, are named like `s3.endpoint_url`.
fn section(text: &str, heading: &str) -> Option<Settings> {
    let mut found: Option<Settings> = None;
    let mut is_inside = false;
    let mut group = None;
    for line in text.lines() {
        let content = line.trim();
        if content.starts_with(['#', ';']) {
            continue;
        }
        if let Some(rest) = content.strip_prefix('[') {
            let title = rest.split(']').next().unwrap_or_default();
            is_inside = title.split_whitespace().eq(heading.split_whitespace());
            group = None;
        }
        if !is_inside {
            continue;
        }
        let settings = found.get_or_insert_default();
        let Some((name, value)) = content.split_once('=') else {
            continue;
        };
        let name = name.trim().to_lowercase();
        let value = value.trim().to_owned();
        if let Some(group) = &group
            && line.starts_with(char::is_whitespace)
        {
            settings.insert(format!("{group}.{name}"), value);
        } else {
            group = value.is_empty().then(|| name.clone());
            settings.insert(name, value);
        }
    }
    found
}

/// Keys that a `credential_process` gave.
#[derive(Debug)]
struct Issued {
    keys: Arc<AwsCredential>,
    expires: Option<DateTime<Utc>>,
}

/// What a `credential_process` prints.
#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Printed {
    access_key_id: String,
    secret_access_key: String,
    session_token: Option<String>,
    expiration: Option<String>,
}

impl Issued {
    fn by(command: &str) -> io::Result<Issued> {
        let mut process = Command::new("sh");
        process.args(["-c", command]);
        // Standard input may hold a query's rows, and standard error is where the program asks for a login.
        let output = process
            .stdin(Stdio::null())
            .stderr(Stdio::inherit())
            .output()?;
        if !output.status.success() {
            return Err(io::Error::other(format!(
                "its credential_process failed ({})",
                output.status
            )));
        }

        // A parser's message could quote a key.
        let malformed = || {
            io::Error::new(
                ErrorKind::InvalidData,
                "its credential_process printed something else",
            )
        };
        let printed: Printed = serde_json::from_slice(&output.stdout).map_err(|_| malformed())?;
        let expires = match printed.expiration {
            Some(text) => Some(text.parse().map_err(|_| malformed())?),
            None => None,
        };
        let keys = Arc::new(AwsCredential {
            key_id: printed.access_key_id,
            secret_key: printed.secret_access_key,
            token: printed.session_token,
        });
        Ok(Issued { keys, expires })
    }
}

/// Runs a program for keys again whenever the last ones are about to expire.
#[derive(Debug)]
struct CredentialProcess {
    command: String,
    issued: Mutex<Issued>,
}

#[async_trait::async_trait]
impl CredentialProvider for CredentialProcess {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let mut issued = locked(&self.issued);
        if issued
            .expires
            .is_some_and(|expiry| expiry < Utc::now() + RENEWAL_MARGIN)
        {
            *issued = Issued::by(&self.command).map_err(|error| object_store::Error::Generic {
                store: "S3",
                source: error.into(),
            })?;
        }
        Ok(issued.keys.clone())
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_section_ends_at_the_next_and_keeps_nested_settings_apart() {
        let text = "[default]\nregion = a\n[profile  work] # note\n; region = b\nRegion=c\ns3 =\n  region = d\n\
                    token = e==\n[profile other]\nregion = f\n";
        let settings = super::section(text, "profile work").unwrap();
        let pairs: Vec<String> = settings
            .iter()
            .map(|(name, value)| format!("{name}:{value}"))
            .collect();
        assert_eq!(pairs, ["region:c", "s3:", "s3.region:d", "token:e=="]);
        assert!(super::section(text, "work").is_none());
    }
}
