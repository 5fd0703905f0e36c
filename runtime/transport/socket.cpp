#include "runtime/transport/socket.h"

#include "runtime/support/error.h"

#include <netdb.h>
#include <netinet/in.h>
#include <netinet/tcp.h>

#include <cerrno>
#include <cstring>
#include <future>
#include <thread>

namespace wavegate::transport {
namespace {

constexpr int kSocketFlags = SOCK_NONBLOCK | SOCK_CLOEXEC;

[[noreturn]] void failWith(int cause) { throw Broken(Broken::Kind::Lost, std::strerror(cause)); }

void failIfExhausted(int cause) {
  if (cause == EMFILE || cause == ENFILE || cause == ENOMEM || cause == ENOBUFS)
    fail(Fault::Machine, "cannot open a connection: {}", std::strerror(cause));
}

void setOption(const Descriptor &socket, int level, int name, int value) {
  // Options only tune; a system that lacks one still works.
  setsockopt(socket.get(), level, name, &value, sizeof value);
}

Descriptor openSocket(const Address &address) {
  Descriptor result(socket(address.storage.ss_family, SOCK_STREAM | kSocketFlags, 0));
  if (!result) {
    failIfExhausted(errno);
    failWith(errno);
  }
  setOption(result, IPPROTO_TCP, TCP_NODELAY, 1);
  return result;
}

std::vector<Address> lookUp(const Endpoint &endpoint) {
  const addrinfo hints{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo *list = nullptr;
  const int status =
      getaddrinfo(endpoint.host.c_str(), std::to_string(endpoint.port).c_str(), &hints, &list);
  if (status == EAI_AGAIN)
    throw Broken(Broken::Kind::Lost, gai_strerror(status));
  if (status != 0)
    fail(Fault::Peer, "cannot find the host {}: {}", endpoint.host, gai_strerror(status));
  const std::unique_ptr<addrinfo, void (*)(addrinfo *)> owner(list, freeaddrinfo);

  std::vector<Address> addresses;
  // IPv4 goes first, so that a listener on "localhost" is also found at 127.0.0.1.
  for (const bool ipv4 : {true, false}) {
    for (const addrinfo *entry = list; entry != nullptr; entry = entry->ai_next) {
      if ((entry->ai_family == AF_INET) == ipv4) {
        Address &address = addresses.emplace_back();
        std::memcpy(address.raw(), entry->ai_addr, entry->ai_addrlen);
        address.length = entry->ai_addrlen;
      }
    }
  }
  return addresses;
}

} // namespace

Endpoint Address::endpoint() const {
  std::array<char, NI_MAXHOST> host{"?"};
  getnameinfo(raw(), length, host.data(), host.size(), nullptr, 0, NI_NUMERICHOST);
  const uint16_t port = storage.ss_family == AF_INET6
                            ? reinterpret_cast<const sockaddr_in6 *>(raw())->sin6_port
                            : reinterpret_cast<const sockaddr_in *>(raw())->sin_port;
  return {host.data(), ntohs(port)};
}

std::vector<Address> resolve(const Endpoint &endpoint, Clock::time_point deadline,
                             const Alarm &alarm) {
  // getaddrinfo() cannot be hurried, so it gets a thread that may be left behind.
  std::packaged_task<std::vector<Address>()> task([endpoint] { return lookUp(endpoint); });
  std::future<std::vector<Address>> addresses = task.get_future();
  const auto answered = std::make_shared<Bell>();
  std::thread thread([task = std::move(task), answered]() mutable {
    task();
    answered->ring();
  });
  try {
    if (!alarm.wait(answered->event(), deadline))
      throw Broken(Broken::Kind::Lost, "the name server does not answer");
  } catch (...) {
    thread.detach();
    throw;
  }
  thread.join();
  return addresses.get();
}

Listener::Listener(const Endpoint &endpoint, Duration timeout) try : endpoint_(endpoint) {
  // On the first address that this machine has.
  for (const Address &address : resolve(endpoint, Clock::now() + timeout, Alarm())) {
    socket_ = std::make_shared<Descriptor>(openSocket(address));
    setOption(*socket_, SOL_SOCKET, SO_REUSEADDR, 1);
    if (address.storage.ss_family == AF_INET6)
      setOption(*socket_, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (bind(socket_->get(), address.raw(), address.length) == 0 &&
        listen(socket_->get(), SOMAXCONN) == 0) {
      endpoint_.port = localAddress(*socket_).endpoint().port;
      return;
    }
    if (errno != EADDRNOTAVAIL)
      failWith(errno);
  }
  failWith(EADDRNOTAVAIL);
} catch (const Broken &broken) {
  fail(Fault::Peer, "cannot listen on {}: {}", endpoint.format(), broken.what());
}

Descriptor connectTo(const Address &address, Clock::time_point deadline, const Alarm &alarm) {
  Descriptor result = openSocket(address);
  int cause = connect(result.get(), address.raw(), address.length) == 0 ? 0 : errno;
  if (cause == EINPROGRESS || cause == EINTR) {
    socklen_t length = sizeof cause;
    cause = ETIMEDOUT;
    if (alarm.wait({result.get(), POLLOUT, 0}, deadline))
      getsockopt(result.get(), SOL_SOCKET, SO_ERROR, &cause, &length);
  }
  if (cause != 0)
    failWith(cause);
  // While nobody listens, the system may give this socket the very port that it calls.
  if (std::memcmp(localAddress(result).raw(), address.raw(), address.length) == 0)
    failWith(ECONNREFUSED);
  return result;
}

Descriptor acceptFrom(const Descriptor &listener, Address &from) {
  Descriptor result(accept4(listener.get(), from.raw(), &from.length, kSocketFlags));
  if (result)
    setOption(result, IPPROTO_TCP, TCP_NODELAY, 1);
  else
    failIfExhausted(errno);
  return result;
}

Address localAddress(const Descriptor &socket) {
  Address address;
  if (getsockname(socket.get(), address.raw(), &address.length) != 0)
    failWith(errno);
  return address;
}

} // namespace wavegate::transport
