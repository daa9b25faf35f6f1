#include "models/model_thread.h"

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <vector>

namespace gpu::models {

constexpr std::chrono::microseconds kLinger(1000);

struct ModelThread::Worker {
  std::mutex mutex;
  std::condition_variable posted;
  std::deque<std::function<void()>> tasks;
  std::atomic<bool> hasTasks{false};
  std::atomic<bool> lingers{false};

  [[noreturn]] void serve() {
    for (;;) next()();
  }

  std::function<void()> next() {
    const auto until = std::chrono::steady_clock::now() + kLinger;
    while (lingers && !hasTasks && std::chrono::steady_clock::now() < until) std::this_thread::yield();
    std::unique_lock lock(mutex);
    posted.wait(lock, [this] { return !tasks.empty(); });
    auto task = std::move(tasks.front());
    tasks.pop_front();
    hasTasks = !tasks.empty();
    return task;
  }
};

namespace {

struct SpareWorkers {
  std::mutex mutex;
  std::vector<ModelThread::Worker*> workers;
};

SpareWorkers& spare() {
  static auto* spare = new SpareWorkers;  // Never destroyed: the threads outlive static destructors.
  return *spare;
}

}  // namespace

ModelThread::ModelThread(bool lingers) {
  std::lock_guard lock(spare().mutex);
  if (spare().workers.empty()) {
    worker_ = new Worker;
    std::thread(&Worker::serve, worker_).detach();
  } else {
    worker_ = spare().workers.back();
    spare().workers.pop_back();
  }
  worker_->lingers = lingers;
}

ModelThread::~ModelThread() {
  std::lock_guard lock(spare().mutex);
  spare().workers.push_back(worker_);
}

void ModelThread::post(std::function<void()> task) const {
  {
    std::lock_guard lock(worker_->mutex);
    worker_->tasks.push_back(std::move(task));
    worker_->hasTasks = true;
  }
  worker_->posted.notify_one();
}

}  // namespace gpu::models
