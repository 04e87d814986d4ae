#include "server.hpp"

#include <array>
#include <boost/asio/executor_work_guard.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/ip/tcp.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/ssl/stream.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/beast/http/parser.hpp>
#include <boost/beast/http/string_body.hpp>
#include <cctype>
#include <thread>

#include "crypto.hpp"

namespace roster_emulator {
namespace {

namespace asio = boost::asio;
namespace http = boost::beast::http;
using boost::system::error_code;
using executor = asio::io_context::executor_type;
using tcp_socket = asio::basic_stream_socket<asio::ip::tcp, executor>;
using steady = std::chrono::steady_clock;
using timer = asio::basic_waitable_timer<steady, asio::wait_traits<steady>, executor>;
// One handler type for every read and write keeps this file quick to compile.
using on_transfer = std::function<void(error_code, std::size_t)>;

constexpr std::uint32_t header_limit = 64 << 10;
constexpr std::uint64_t body_limit = 64 << 20;

struct listener {
  listener(const executor& on, const server::handler& with, std::string of)
      : acceptor{on, {asio::ip::address_v4::loopback(), 0}}, handle{with}, vm{std::move(of)} {}

  asio::basic_socket_acceptor<asio::ip::tcp, executor> acceptor;
  const server::handler& handle;
  std::string vm;
  std::optional<asio::ssl::context> tls;
};

std::string head_of(const reply& out, bool keep_alive) {
  std::string head = "HTTP/1.1 " + std::to_string(out.status) + ' ';
  head += std::string{http::obsolete_reason(static_cast<http::status>(out.status))};
  head += "\r\nContent-Type: " + out.content_type + "\r\n";
  head += out.how == delivery::endless
              ? "Transfer-Encoding: chunked\r\n"
              : "Content-Length: " + std::to_string(out.body.size()) + "\r\n";
  if (!keep_alive) head += "Connection: close\r\n";
  for (const auto& [name, value] : out.headers) {
    head.append(name).append(": ").append(value).append("\r\n");
  }
  return head + "\r\n";
}

/// Lives while an operation of its own is pending; its end closes the socket.
class connection : public std::enable_shared_from_this<connection> {
 public:
  connection(tcp_socket socket, std::shared_ptr<listener> from, std::uint64_t id)
      : from_{std::move(from)},
        socket_{std::move(socket)},
        timer_{socket_.get_executor()},
        id_{id} {}

  void start() {
    error_code ignored;
    socket_.set_option(asio::ip::tcp::no_delay{true}, ignored);
    if (!from_->tls) return next_request();
    tls_.emplace(socket_, *from_->tls);
    tls_->async_handshake(asio::ssl::stream_base::server,
                          [self = shared_from_this()](error_code error) {
                            if (!error) self->next_request();
                          });
  }

 private:
  using step = void (connection::*)();

  void next_request() {
    parser_.emplace();
    parser_->eager(true);
    parser_->header_limit(header_limit);
    parser_->body_limit(body_limit);
    parse();
  }

  void parse() {
    error_code error;
    while (!input_.empty() && !error && !parser_->is_done()) {
      input_.erase(0, parser_->put(asio::buffer(input_), error));
    }
    if (error && error != http::error::need_more) {
      keep_alive_ = false;
      reply_ = html_error(error == http::error::header_limit ? 413 : 400);
      return deliver();
    }
    if (!parser_->is_done()) return read(&connection::parse);
    const auto arrival = steady::now();
    keep_alive_ = parser_->keep_alive();
    reply_ = from_->handle(take_request());
    if (reply_.delay.count() == 0) return deliver();
    wait_until(arrival + reply_.delay, &connection::deliver);
  }

  request take_request() {
    auto message = parser_->release();
    request in;
    in.method = std::string{message.method_string()};
    in.target = std::string{message.target()};
    for (const auto& field : message) {
      std::string name{field.name_string()};
      for (char& c : name) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
      in.headers[name] = std::string{field.value()};
    }
    in.body = std::move(message.body());
    in.connection = id_;
    in.tls = tls_.has_value();
    in.vm = from_->vm;
    return in;
  }

  void deliver() {
    output_ = head_of(reply_, keep_alive_);
    const auto head_size = output_.size();
    output_ += reply_.body;
    sent_ = 0;
    send_to_ = output_.size();
    error_code ignored;
    switch (reply_.how) {
      case delivery::whole:
        return write(&connection::finish);
      case delivery::reset:
        socket_.set_option(asio::socket_base::linger{true, 0}, ignored);
        socket_.close(ignored);
        return;
      case delivery::close:
        return;
      case delivery::stall:
        return discard_input();
      case delivery::truncate:
        send_to_ = head_size + reply_.body.size() / 2;
        [[fallthrough]];
      case delivery::close_after:
        keep_alive_ = false;
        return write(&connection::finish);
      case delivery::trickle:
        send_to_ = head_size;
        return write(&connection::pause_trickle);
      case delivery::endless:
        send_to_ = head_size;
        return write(&connection::send_filler);
    }
  }

  void finish() {
    output_ = {};
    reply_ = {};
    if (keep_alive_) next_request();
  }

  void discard_input() {
    input_.clear();
    read(&connection::discard_input);
  }

  void pause_trickle() {
    if (sent_ == output_.size()) return finish();
    wait_until(steady::now() + reply_.interval, &connection::send_byte);
  }

  void send_byte() {
    ++send_to_;
    write(&connection::pause_trickle);
  }

  /// Spaces, so that a JSON parser finds nothing to refuse.
  void send_filler() {
    output_ = "10000\r\n" + std::string(0x10000, ' ') + "\r\n";
    sent_ = 0;
    send_to_ = output_.size();
    write(&connection::send_filler);
  }

  void read(step next) {
    on_transfer done = [this, next, self = shared_from_this()](error_code error, std::size_t size) {
      if (error) return;
      input_.append(chunk_.data(), size);
      (this->*next)();
    };
    if (tls_) return tls_->async_read_some(asio::buffer(chunk_), std::move(done));
    socket_.async_read_some(asio::buffer(chunk_), std::move(done));
  }

  void write(step next) {
    on_transfer done = [this, next, self = shared_from_this()](error_code error, std::size_t size) {
      if (error) return;
      sent_ += size;
      if (sent_ < send_to_) return write(next);
      (this->*next)();
    };
    const asio::const_buffer rest{output_.data() + sent_, send_to_ - sent_};
    if (tls_) return tls_->async_write_some(rest, std::move(done));
    socket_.async_write_some(rest, std::move(done));
  }

  void wait_until(steady::time_point time, step next) {
    timer_.expires_at(time);
    timer_.async_wait([this, next, self = shared_from_this()](error_code error) {
      if (!error) (this->*next)();
    });
  }

  std::shared_ptr<listener> from_;
  tcp_socket socket_;
  std::optional<asio::ssl::stream<tcp_socket&>> tls_;
  timer timer_;
  std::uint64_t id_;
  std::optional<http::request_parser<http::string_body>> parser_;
  std::array<char, 16 << 10> chunk_{};
  std::string input_;
  reply reply_;
  bool keep_alive_ = true;
  std::string output_;
  std::size_t sent_ = 0;
  std::size_t send_to_ = 0;
};

}  // namespace

struct server::engine {
  explicit engine(handler with) : handle{std::move(with)} {}

  void accept(const std::shared_ptr<listener>& from) {
    from->acceptor.async_accept([this, from](error_code error, tcp_socket socket) {
      if (!error) std::make_shared<connection>(std::move(socket), from, ++connections)->start();
      accept(from);
    });
  }

  handler handle;
  authority ca;
  std::uint64_t connections = 0;
  asio::io_context io;
  asio::executor_work_guard<executor> work{io.get_executor()};
  std::thread thread{[this] { io.run(); }};
};

server::server(handler handle) : engine_{std::make_unique<engine>(std::move(handle))} {}

server::~server() {
  engine_->io.stop();
  engine_->thread.join();
}

std::string server::listen(const std::string& certificate, const std::string& vm) {
  auto made = std::make_shared<listener>(engine_->io.get_executor(), engine_->handle, vm);
  if (!certificate.empty()) {
    made->tls.emplace(asio::ssl::context::tls_server);
    engine_->ca.certify(made->tls->native_handle(), certificate);
  }
  const auto port = made->acceptor.local_endpoint().port();
  asio::post(engine_->io, [running = engine_.get(), made] { running->accept(made); });
  return "127.0.0.1:" + std::to_string(port);
}

const std::string& server::ca_file() const {
  return engine_->ca.file();
}

}  // namespace roster_emulator
