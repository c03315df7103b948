//! A web server on loopback with fixed answers. It also stands in for a person's proxy.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};

/// Its threads end with the test's process.
#[derive(Clone)]
pub struct Site {
    pub port: u16,
    pages: Arc<Mutex<BTreeMap<String, Arc<[u8]>>>>,
    heard: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// With `hello` at `/`.
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            port: listener.local_addr().unwrap().port(),
            pages: Arc::default(),
            heard: Arc::default(),
        };
        site.put("/", "hello");
        let own = site.clone();
        std::thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let own = own.clone();
                std::thread::spawn(move || own.serve(&client));
            }
        });
        site
    }

    pub fn url(&self) -> String {
        format!("http://127.0.0.1:{}", self.port)
    }

    /// As a sandbox names it.
    pub fn host(&self) -> String {
        format!("localhost:{}", self.port)
    }

    pub fn put(&self, path: &str, content: impl AsRef<[u8]>) {
        self.pages.lock().unwrap().insert(path.to_owned(), content.as_ref().into());
    }

    /// The head of each request, in lower case.
    pub fn heard(&self) -> Vec<String> {
        self.heard.lock().unwrap().clone()
    }

    /// A tunnel leads back to this site.
    fn serve(&self, mut client: &TcpStream) -> Option<()> {
        let mut lines = BufReader::new(client).lines().map_while(Result::ok);
        loop {
            let head: Vec<String> = lines.by_ref().take_while(|line| !line.is_empty()).collect();
            let (method, rest) = head.first()?.split_once(' ')?;
            self.heard.lock().unwrap().push(head.join("\n").to_lowercase());
            if method == "CONNECT" {
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").ok()?;
                continue;
            }
            let target = rest.split(' ').next()?;
            let path =
                target.strip_prefix("http://").map_or(Some(target), |url| Some(&url[url.find('/')?..]))?;
            let page = self.pages.lock().unwrap().get(path).cloned();
            let (status, body) = page.as_deref().map_or(("404 Not Found", &[][..]), |page| ("200 OK", page));
            write!(client, "HTTP/1.1 {status}\r\ncontent-length: {}\r\n\r\n", body.len()).ok()?;
            client.write_all(body).ok()?;
        }
    }
}
