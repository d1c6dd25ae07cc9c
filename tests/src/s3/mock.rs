//! Just enough of S3, on loopback, for mrsql to read and write small files in one bucket, named `b`.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex, MutexGuard};

use percent_encoding::percent_decode_str;

#[derive(Default)]
pub struct Bucket {
    pub objects: BTreeMap<String, Vec<u8>>,
    /// Whether it takes `If-None-Match` and writes all the same, as some stores do.
    pub ignores_conditions: bool,
    /// How many more requests it answers with "503 Service Unavailable".
    pub refusals: usize,
    /// The key and region of each request, as `KEY us-east-1`.
    pub signers: Vec<String>,
}

pub struct MockS3 {
    pub endpoint: String,
    bucket: Arc<Mutex<Bucket>>,
}

impl MockS3 {
    pub fn start() -> MockS3 {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let endpoint = format!("http://{}", listener.local_addr().unwrap());
        let bucket = Arc::new(Mutex::new(Bucket::default()));
        let served = bucket.clone();
        std::thread::spawn(move || {
            for connection in listener.incoming().flatten() {
                let bucket = served.clone();
                std::thread::spawn(move || serve(connection, &bucket));
            }
        });
        MockS3 { endpoint, bucket }
    }

    pub fn bucket(&self) -> MutexGuard<'_, Bucket> {
        self.bucket.lock().unwrap()
    }
}

/// Answers the one request that a connection carries.
fn serve(mut connection: TcpStream, bucket: &Mutex<Bucket>) -> io::Result<()> {
    let request = Request::read(&connection)?;
    let response = bucket.lock().unwrap().answer(&request);
    write!(
        connection,
        "HTTP/1.1 {} -\r\nConnection: close\r\nContent-Length: {}\r\n{}\r\n",
        response.status,
        response.body.len(),
        response.headers
    )?;
    if request.method != "HEAD" {
        connection.write_all(&response.body)?;
    }
    Ok(())
}

struct Request {
    method: String,
    key: String,
    /// The query's parameters, and the headers by their names in lower case.
    fields: BTreeMap<String, String>,
    body: Vec<u8>,
}

impl Request {
    fn read(connection: &TcpStream) -> io::Result<Request> {
        let mut reader = BufReader::new(connection);
        let mut lines = reader.by_ref().lines().map_while(Result::ok);
        let first_line = lines.next().ok_or(io::ErrorKind::UnexpectedEof)?;
        let words: Vec<&str> = first_line.split(' ').collect();
        let (path, query) = words[1].split_once('?').unwrap_or((words[1], ""));

        let mut fields = BTreeMap::new();
        for (name, value) in query.split('&').filter_map(|pair| pair.split_once('=')) {
            fields.insert(name.to_owned(), decoded(value));
        }
        for line in lines.take_while(|line| !line.is_empty()) {
            let (name, value) = line.split_once(':').unwrap();
            fields.insert(name.to_lowercase(), value.trim().to_owned());
        }
        let length = fields
            .get("content-length")
            .map_or(0, |text| text.parse().unwrap());
        let mut body = vec![0; length];
        reader.read_exact(&mut body)?;
        Ok(Request {
            method: words[0].to_owned(),
            key: decoded(path.strip_prefix("/b/").unwrap_or_default()),
            fields,
            body,
        })
    }

    fn field(&self, name: &str) -> Option<&str> {
        self.fields.get(name).map(String::as_str)
    }

    /// From `Credential=KEY/date/region/s3/aws4_request`.
    fn signer(&self) -> Option<String> {
        let (_, credential) = self.field("authorization")?.split_once("Credential=")?;
        let parts: Vec<&str> = credential.split('/').collect();
        Some(format!("{} {}", parts[0], parts[2]))
    }
}

fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into_owned()
}

struct Response {
    status: u16,
    headers: String,
    body: Vec<u8>,
}

impl Response {
    fn new(status: u16, body: impl Into<Vec<u8>>) -> Response {
        Response {
            status,
            headers: String::new(),
            body: body.into(),
        }
    }

    fn about(mut self, object: &[u8]) -> Response {
        self.headers += &format!("ETag: {}\r\n", tag_of(object));
        self.headers += "Last-Modified: Mon, 03 Jun 2024 00:00:00 GMT\r\n";
        self
    }
}

fn tag_of(object: &[u8]) -> String {
    let mut hasher = DefaultHasher::new();
    object.hash(&mut hasher);
    format!("\"{:x}\"", hasher.finish())
}

impl Bucket {
    fn answer(&mut self, request: &Request) -> Response {
        self.signers.extend(request.signer());
        if self.refusals > 0 {
            self.refusals -= 1;
            return Response::new(503, "<Error><Code>SlowDown</Code></Error>");
        }
        match request.method.as_str() {
            "GET" if request.key.is_empty() => self.list(request),
            "GET" | "HEAD" => self.get(request),
            "PUT" => self.put(request),
            "POST" => self.delete(request),
            _ => Response::new(501, ""),
        }
    }

    fn get(&self, request: &Request) -> Response {
        let Some(object) = self.objects.get(&request.key) else {
            return Response::new(404, "");
        };
        let Some(range) = request.field("range") else {
            return Response::new(200, object.clone()).about(object);
        };
        let (first, last) = range.trim_start_matches("bytes=").split_once('-').unwrap();
        let bytes = &object[first.parse().unwrap()..=last.parse().unwrap()];
        let mut response = Response::new(206, bytes).about(object);
        response.headers += &format!("Content-Range: bytes {first}-{last}/{}\r\n", object.len());
        response
    }

    fn put(&mut self, request: &Request) -> Response {
        let is_conditional = request.field("if-none-match").is_some() && !self.ignores_conditions;
        if is_conditional && self.objects.contains_key(&request.key) {
            return Response::new(412, "");
        }
        let object = match request.field("x-amz-copy-source") {
            Some(source) => self.objects[decoded(source).strip_prefix("b/").unwrap()].clone(),
            None => request.body.clone(),
        };
        let response = Response::new(200, "").about(&object);
        self.objects.insert(request.key.clone(), object);
        response
    }

    fn delete(&mut self, request: &Request) -> Response {
        let mut xml = String::new();
        for piece in String::from_utf8_lossy(&request.body)
            .split("<Key>")
            .skip(1)
        {
            let (key, _) = piece.split_once('<').unwrap();
            self.objects.remove(key);
            xml += &format!("<Deleted><Key>{key}</Key></Deleted>");
        }
        Response::new(200, format!("<DeleteResult>{xml}</DeleteResult>"))
    }

    fn list(&self, request: &Request) -> Response {
        let prefix = request.field("prefix").unwrap_or_default();
        let mut xml = String::new();
        let mut folders = BTreeSet::new();
        for (key, object) in &self.objects {
            let Some(rest) = key.strip_prefix(prefix) else {
                continue;
            };
            match rest.split_once('/') {
                Some((folder, _)) if request.field("delimiter").is_some() => {
                    folders.insert(folder);
                }
                _ => {
                    xml += &format!(
                        "<Contents><Key>{key}</Key><Size>{}</Size><ETag>{}</ETag>\
                         <LastModified>2024-06-03T00:00:00.500Z</LastModified></Contents>",
                        object.len(),
                        tag_of(object)
                    );
                }
            }
        }
        for folder in folders {
            xml += &format!("<CommonPrefixes><Prefix>{prefix}{folder}/</Prefix></CommonPrefixes>");
        }
        Response::new(200, format!("<ListBucketResult>{xml}</ListBucketResult>"))
    }
}
