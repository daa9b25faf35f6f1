#include "pictures/child.h"

#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>
#include <thread>

#include "runtime/error.h"

namespace gpu::pictures {
namespace {

std::vector<char*> pointersTo(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  for (auto& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

void check(int error) {
  if (error != 0)
    throw Error("DRIVER", std::string("Cannot start a process: ") + std::strerror(error), "spawn");
}

Owned<int> own(int descriptor) {
  check(descriptor < 0 ? errno : 0);
  return Owned<int>(descriptor, close);
}

}  // namespace

Owned<int> startChild(std::vector<std::string> arguments, std::vector<std::string> environment, int shared) {
  int ends[2];
  check(socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? 0 : errno);
  auto ours = own(ends[0]);
  const auto theirs = own(ends[1]);
  // A copy above 3 is safe from the first of the moves below.
  const auto lifted = own(fcntl(theirs.get(), F_DUPFD_CLOEXEC, 5));

  posix_spawn_file_actions_t actions;
  check(posix_spawn_file_actions_init(&actions));
  const Owned<posix_spawn_file_actions_t*> ownActions(&actions, posix_spawn_file_actions_destroy);
  check(posix_spawn_file_actions_adddup2(&actions, shared, 3));
  check(posix_spawn_file_actions_adddup2(&actions, lifted.get(), 4));
  for (int fd = 0; fd < 3; ++fd)
    check(posix_spawn_file_actions_addopen(&actions, fd, "/dev/null", O_RDWR, 0));

  // In a group of its own, the child is spared the terminal's Ctrl-C, which its parent may want to outlive.
  posix_spawnattr_t attributes;
  check(posix_spawnattr_init(&attributes));
  const Owned<posix_spawnattr_t*> ownAttributes(&attributes, posix_spawnattr_destroy);
  check(posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP));

  pid_t child = 0;
  check(posix_spawn(&child, arguments.at(0).c_str(), &actions, &attributes, pointersTo(arguments).data(),
                    pointersTo(environment).data()));
  // Children that take every core must not keep the event loop from one. Their threads inherit this.
  setpriority(PRIO_PROCESS, child, getpriority(PRIO_PROCESS, 0) + 5);
  std::thread([child] {
    while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
    }
  }).detach();
  return ours;
}

void keepToCore(size_t number) {
  cpu_set_t cores;
  if (sched_getaffinity(0, sizeof cores, &cores) != 0) return;
  number %= CPU_COUNT(&cores);
  int core = 0;
  while (!CPU_ISSET(core, &cores) || number-- > 0) ++core;
  CPU_ZERO(&cores);
  CPU_SET(core, &cores);
  std::error_code ignored;
  for (const auto& thread : std::filesystem::directory_iterator("/proc/self/task", ignored)) {
    sched_setaffinity(std::stoi(thread.path().filename()), sizeof cores, &cores);
  }
}

}  // namespace gpu::pictures
