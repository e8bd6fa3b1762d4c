// Debian's CAF is not built with ThreadSanitizer, which therefore misses the order that its
// reference counts give, and takes every last release for a race. Under that sanitizer only, these
// stand in for the library's own.

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)

#include <caf/actor_control_block.hpp>
#include <caf/ref_counted.hpp>

void caf::ref_counted::deref() const noexcept {
  if (--rc_ == 0)
    delete this;
}

void caf::intrusive_ptr_release_weak(actor_control_block* x) {
  if (--x->weak_refs == 0)
    x->block_dtor(x);
}

void caf::intrusive_ptr_release(actor_control_block* x) {
  if (--x->strong_refs > 0)
    return;
  x->data_dtor(x->get());
  intrusive_ptr_release_weak(x);
}

#endif
#endif
