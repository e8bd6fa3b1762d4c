#include "troupe/core/loop.hpp"

#include "troupe/core/error.hpp"
#include "troupe/core/loop_engine.hpp"
#include "troupe/core/mix.hpp"

#include <mutex>
#include <vector>

namespace troupe {

std::shared_ptr<loop> loop::start(platform& host, std::string name, stray_handler on_stray) {
  auto made = std::make_shared<loop>(host, std::move(name), std::move(on_stray));
  host.drive(made);
  return made;
}

loop::loop(platform& host, std::string name, stray_handler on_stray)
    : host_(host), name_(std::move(name)), random_state_(host.seed()),
      engine_(host.make_engine(*this, std::move(on_stray))) {}

loop::~loop() = default;

loop& loop::here() {
  if (current_ == nullptr)
    throw internal("this call belongs on an event loop, not in offloaded work or another thread");
  return *current_;
}

void loop::post(callback work) {
  if (current_ == this)
    engine_->post_local(std::move(work));
  else
    engine_->post_remote(std::move(work), false);
}

void loop::close() {
  // What the work ahead of it posts to the loop itself gets its turn too.
  engine_->post_remote([this] { engine_->post_local([this] { engine_->end(); }); }, true);
}

void loop::halt() {
  taint();
  halted_ = true;
  engine_->io.stop();
}

void loop::taint() {
  if (!tainted_.exchange(true))
    keep_forever(shared_from_this());
}

std::uint64_t loop::random() noexcept {
  return next_random(random_state_);
}

const char* loop::intern(std::string_view text) {
  return engine_->interned.emplace(text).first->c_str();
}

const char* loop::intern(std::string_view text, const char* generic) {
  constexpr std::size_t many = 4096;
  const auto& kept = engine_->interned;
  return kept.size() < many || kept.contains(std::string{text}) ? intern(text) : generic;
}

boost::asio::io_context& loop::io() noexcept {
  return engine_->io;
}

timer_queue& loop::timers() noexcept {
  return engine_->timers;
}

io_poller& loop::poller() noexcept {
  return engine_->poller;
}

void keep_forever(std::shared_ptr<const void> object) {
  // Reachable from here, so that leak checkers report only the leaks that nobody meant.
  struct graveyard {
    std::mutex mutex;
    std::vector<std::shared_ptr<const void>> objects;
  };
  static auto* const kept = new graveyard;
  const std::lock_guard lock{kept->mutex};
  kept->objects.push_back(std::move(object));
}

} // namespace troupe
