//! The bridge from mrsql's blocking threads to the asynchronous clients of S3 and HDFS.

use std::error::Error;
use std::io;
use std::sync::LazyLock;

use tokio::runtime::Runtime;

const REQUESTS_AT_ONCE: usize = 16;

pub(super) static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Runtime::new().expect("the threads for remote files can start"));

/// Blocks until a request has its answer.
pub(super) fn wait<T, E: Error>(request: impl Future<Output = Result<T, E>>) -> io::Result<T> {
    RUNTIME.block_on(request).map_err(described)
}

/// Makes a call for each item, many at once. Every call has ended when this returns, even if one failed.
pub(super) fn in_parallel<T: Sync, R: Send>(
    items: &[T],
    call: impl Fn(&T) -> io::Result<R> + Sync,
) -> io::Result<Vec<R>> {
    let call_each = |share: &[T]| share.iter().map(&call).collect::<io::Result<Vec<R>>>();
    let share_length = items.len().div_ceil(REQUESTS_AT_ONCE).max(1);
    std::thread::scope(|scope| {
        let shares = items.chunks(share_length);
        let threads: Vec<_> = shares
            .map(|share| scope.spawn(|| call_each(share)))
            .collect();
        let mut answers = vec![];
        for thread in threads {
            let outcome = thread
                .join()
                .map_err(|_| io::Error::other("a request panicked"))?;
            answers.extend(outcome?);
        }
        Ok(answers)
    })
}

/// The gist of a failure. The body of S3's answer can quote the request, with its key and its token.
pub(super) fn described(error: impl Error) -> io::Error {
    let text = error.to_string();
    let gist = if let Some(code) = element(&text, "Code") {
        format!("{code}: {}", element(&text, "Message").unwrap_or_default())
    } else if let Some(cause) = root_cause(&error).filter(|cause| !text.contains(cause)) {
        format!("{text}: {cause}")
    } else {
        text.lines().next().unwrap_or_default().to_owned()
    };

    // Neither client gives this refusal a kind of its own in every call.
    let signs_of_denial = ["403 Forbidden", "AccessControlException"];
    if signs_of_denial.iter().any(|sign| text.contains(sign)) {
        return io::Error::new(io::ErrorKind::PermissionDenied, gist);
    }
    io::Error::other(gist)
}

/// The text of the first XML element of this name.
fn element<'a>(text: &'a str, name: &str) -> Option<&'a str> {
    let (_, rest) = text.split_once(&format!("<{name}>"))?;
    let (contents, _) = rest.split_once('<')?;
    Some(contents)
}

fn root_cause(error: &impl Error) -> Option<String> {
    let causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.last().map(ToString::to_string)
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_failure_does_not_quote_the_request() {
        let body = "403: <Error><Code>SignatureDoesNotMatch</Code><Message>Check your key</Message>\
            <AWSAccessKeyId>AKIA1</AWSAccessKeyId><CanonicalRequest>x-amz-security-token:t0ken</CanonicalRequest></Error>";
        assert_eq!(
            super::described(std::io::Error::other(body)).to_string(),
            "SignatureDoesNotMatch: Check your key"
        );
    }
}
