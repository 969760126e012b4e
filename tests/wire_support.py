"""Just enough of ZeroMQ's wire format (ZMTP 3.0, without keys) and of protobuf's to talk to a
worker or stand in for one, written from their specifications."""

import socket
import struct

from cluster_support import PATIENCE

PROTOCOL = 2
# The fields of an Envelope.
START, STEER, DISMISS, REPORT, CREDIT, FLOW, ASK_STATUS, STATUS = range(5, 13)


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def pack(*fields):
    """From (number, value) pairs of integers and bytes."""
    return b"".join(
        varint(number << 3) + varint(value) if isinstance(value, int)
        else varint(number << 3 | 2) + varint(len(value)) + value
        for number, value in fields)


def read_varint(data, at):
    end = next(i for i in range(at, len(data)) if data[i] < 128) + 1
    return sum((byte & 127) << 7 * i for i, byte in enumerate(data[at:end])), end


def unpack(data):
    """A dictionary from field numbers to their last values."""
    fields, at = {}, 0
    while at < len(data):
        tag, at = read_varint(data, at)
        value, at = (8, at) if tag & 7 == 1 else read_varint(data, at)
        if tag & 7:
            value, at = data[at:at + value], at + value
        fields[tag >> 3] = value
    return fields


class Peer:
    """One end of a connection, after the handshake."""

    def __init__(self, connection, socket_type, password=None):
        self.socket = connection
        connection.settimeout(PATIENCE)
        mechanism = b"PLAIN" if password else b"NULL"
        connection.sendall(b"\xff" + bytes(8) + b"\x7f\x03\x00" + mechanism.ljust(52, b"\0"))
        self.read(64)
        if password:
            self.command(b"\x05HELLO\x06tercet" + bytes([len(password)]) + password)
        name = b"\x08INITIATE" if password else b"\x05READY"
        self.command(name + b"\x0bSocket-Type" + struct.pack(">I", len(socket_type)) + socket_type)

    @classmethod
    def connect(cls, port, password=None):
        connection = socket.create_connection(("127.0.0.1", port))
        try:
            return cls(connection, b"DEALER", password)
        except OSError:
            connection.close()
            raise

    def command(self, body):
        self.socket.sendall(bytes([4, len(body)]) + body)
        if (answer := self.receive()).startswith(b"\x05ERROR"):
            raise ConnectionRefusedError(f"the handshake was refused: {answer[7:].decode()}")

    def close(self):
        self.socket.close()

    def read(self, length):
        data = b""
        while len(data) < length:
            more = self.socket.recv(length - len(data))
            if not more:
                raise ConnectionResetError("the connection was closed")
            data += more
        return data

    def send(self, *frames):
        for i, frame in enumerate(frames):
            more = i + 1 < len(frames)
            self.socket.sendall(struct.pack(">BQ", 2 | more, len(frame)) + frame)

    def receive(self):
        """The next frame."""
        flags = self.read(1)[0]
        return self.read(int.from_bytes(self.read(8 if flags & 2 else 1), "big"))

    def status(self):
        """The fields of a worker's Status, skipping other answers."""
        self.send(pack((1, PROTOCOL), (ASK_STATUS, b"")))
        while STATUS not in (answer := unpack(self.receive())):
            pass
        return unpack(answer[STATUS])
