// librdkafka uses C11's threads, which glibc runs past ThreadSanitizer, and that then crashes.
// Under that sanitizer only, these send them through the POSIX functions, whose types are the same.

#if defined(__has_feature)
#if __has_feature(thread_sanitizer)

#include <pthread.h>
#include <threads.h>

#include <cerrno>
#include <cstdint>
#include <memory>

namespace {

int c11_status(int number) {
  return number == 0 ? thrd_success : number == ETIMEDOUT ? thrd_timedout : thrd_error;
}

pthread_mutex_t* posix(mtx_t* mutex) {
  return reinterpret_cast<pthread_mutex_t*>(mutex);
}

pthread_cond_t* posix(cnd_t* condition) {
  return reinterpret_cast<pthread_cond_t*>(condition);
}

} // namespace

int thrd_create(thrd_t* thread, thrd_start_t body, void* argument) {
  using start = std::pair<thrd_start_t, void*>;
  const auto run = [](void* given) {
    const std::unique_ptr<start> own{static_cast<start*>(given)};
    return reinterpret_cast<void*>(std::intptr_t{own->first(own->second)});
  };
  return c11_status(pthread_create(thread, nullptr, run, new start{body, argument}));
}

int thrd_join(thrd_t thread, int* result) {
  void* returned = nullptr;
  const int number = pthread_join(thread, &returned);
  if (result != nullptr)
    *result = static_cast<int>(reinterpret_cast<std::intptr_t>(returned));
  return c11_status(number);
}

int mtx_lock(mtx_t* mutex) {
  return c11_status(pthread_mutex_lock(posix(mutex)));
}

int mtx_unlock(mtx_t* mutex) {
  return c11_status(pthread_mutex_unlock(posix(mutex)));
}

void mtx_destroy(mtx_t* mutex) {
  pthread_mutex_destroy(posix(mutex));
}

int cnd_wait(cnd_t* condition, mtx_t* mutex) {
  return c11_status(pthread_cond_wait(posix(condition), posix(mutex)));
}

int cnd_timedwait(cnd_t* condition, mtx_t* mutex, const timespec* until) {
  return c11_status(pthread_cond_timedwait(posix(condition), posix(mutex), until));
}

#endif
#endif
