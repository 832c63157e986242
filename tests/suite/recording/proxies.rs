//! Proxies on loopback, which lead every connection to one server, whatever name is asked for.

use std::io::{self, Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::thread;

pub fn http(server: SocketAddr) -> SocketAddr {
    start(server, |client| {
        let mut head = Vec::new();
        while !head.ends_with(b"\r\n\r\n") {
            head.extend(take(client, 1)?);
        }
        assert!(head.starts_with(b"CONNECT cluster.test:80 "));
        client.write_all(b"HTTP/1.1 200 OK\r\n\r\n")
    })
}

/// It lets in only `ada` with the password `p@ss`.
pub fn socks(server: SocketAddr) -> SocketAddr {
    start(server, |client| {
        let methods = take(client, 2)?[1];
        take(client, methods.into())?;
        client.write_all(&[5, 2])?;
        assert_eq!(take(client, 10)?, b"\x01\x03ada\x04p@ss");
        client.write_all(&[1, 0])?;
        assert_eq!(take(client, 19)?, b"\x05\x01\0\x03\x0ccluster.test\0\x50");
        client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])
    })
}

fn take(client: &mut TcpStream, length: usize) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; length];
    client.read_exact(&mut bytes)?;
    Ok(bytes)
}

fn start(server: SocketAddr, greet: fn(&mut TcpStream) -> io::Result<()>) -> SocketAddr {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = listener.local_addr().unwrap();
    thread::spawn(move || {
        for mut client in listener.incoming().flatten() {
            thread::spawn(move || {
                greet(&mut client)?;
                let mut server = TcpStream::connect(server)?;
                let mut from_client = client.try_clone()?;
                let mut to_server = server.try_clone()?;
                thread::spawn(move || io::copy(&mut from_client, &mut to_server));
                io::copy(&mut server, &mut client)?;
                client.shutdown(std::net::Shutdown::Both)
            });
        }
    });
    address
}
