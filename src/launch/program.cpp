#include "launch/program.h"

#include <sys/prctl.h>
#include <unistd.h>

#include "base/text.h"

namespace prof {

SignalState SignalState::take_over() {
  SignalState before{};
  sigset_t all;
  ::sigfillset(&all);
  ::sigprocmask(SIG_SETMASK, &all, &before.mask);
  const struct sigaction by_default {};
  ::sigaction(SIGCHLD, &by_default, &before.on_child);
  return before;
}

void SignalState::restore() const {
  ::sigaction(SIGCHLD, &on_child, nullptr);
  ::sigprocmask(SIG_SETMASK, &mask, nullptr);
}

int exec_program(const std::vector<std::string>& command) {
  std::vector<char*> words;
  words.reserve(command.size() + 1);
  for (const std::string& word : command) words.push_back(const_cast<char*>(word.c_str()));
  words.push_back(nullptr);
  ::execvp(command.at(0).c_str(), words.data());
  return errno;
}

std::pair<std::string, int> exec_failure(const std::string& program, int error) {
  const bool exists = ::access(program.c_str(), F_OK) == 0;
  const bool searched = !contains(program, "/");
  if (error == EACCES && searched && !exists) error = ENOENT;  // an unreadable folder in PATH
  std::string message = fmt::format("cannot run '{}': {}", program, errno_text(error));
  if (error != ENOENT) return {message + "; check that it is an executable file", 126};
  if (!exists) return {message + "; check the name and PATH", 127};
  if (searched)
    return {message + fmt::format("; for the one in this folder, write ./{}", program), 127};
  return {message + "; its interpreter is missing (or its first line ends in a carriage return)",
          127};
}

Result<HeldProgram> hold_program(const std::vector<std::string>& command,
                                 const std::vector<std::string>& variables,
                                 const SignalState& signals) {
  auto ends = Channel::pair();
  if (!ends) return ends.error();
  const pid_t pid = ::fork();
  if (pid < 0) return fail_errno("cannot start a process");
  if (pid > 0) return HeldProgram{pid, std::move(ends->first)};

  ends->first.close();
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::prctl(PR_SET_PTRACER, ::getppid());  // under Yama, this admits the recorder, our sibling
  std::optional<Message> word;
  while (!word) word = ends->second.receive(-1);
  if (word->kind != Message::Kind::go) ::_exit(125);

  for (const std::string& variable : variables) ::putenv(const_cast<char*>(variable.c_str()));
  signals.restore();
  ends->second.send({Message::Kind::failed, exec_program(command)});
  ::_exit(127);
}

}  // namespace prof
