#include <sys/stat.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <thread>

#include "group_rig.hpp"

BOOST_AUTO_TEST_SUITE(output_of_workers)

using roster::log_level;
using roster::detail::output_relay;
using test::group_rig;

BOOST_AUTO_TEST_CASE(an_only_workers_output_is_unchanged) {
  group_rig rig;
  rig.run({R"(printf 'a\r\n\0\377\rb'; printf oops >&2)"});
  BOOST_TEST(rig.out() == std::string("a\r\n\0\377\rb", 7));
  BOOST_TEST(rig.err() == "oops\n");
}

BOOST_AUTO_TEST_CASE(lines_of_several_workers_stay_whole_and_are_marked) {
  group_rig rig;
  rig.start_scripts({"printf 'first '; echo >begun; await go; printf 'half\\n\\nlast'",
                     "await begun; echo between; echo oops >&2"});
  rig.run_until([&] { return !rig.out().empty(); });
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(rig.out() == "[1] between\n[0] first half\n[0] \n[0] last\n");
  BOOST_TEST(rig.err() == "[1] oops\n");
}

BOOST_AUTO_TEST_CASE(a_progress_bar_is_shown_while_it_runs) {
  group_rig rig;
  rig.start_scripts(
      {R"(printf '\r10%%\r20%%'; await go; printf '\r99%%\r\n')", "await speak; echo hello"});
  rig.run_until([&] { return rig.out() == "\r[0] 10%\r[0] 20%"; });
  rig.folder.write("speak", "");
  rig.run_until([&] { return roster::detail::ends_with(rig.out(), "hello\n"); });
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(rig.out() == "\r[0] 10%\r[0] 20%\n[1] hello\n\r[0] 99%\r\n");
}

BOOST_AUTO_TEST_CASE(an_endless_line_is_passed_on_in_parts) {
  group_rig rig;
  rig.start_scripts({"head -c 1000000 /dev/zero; await go", "true"});
  rig.run_until([&] { return rig.out().size() > 700'000; });
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST((rig.out() == "[0] " + std::string(1'000'000, '\0') + "\n"));
}

BOOST_AUTO_TEST_CASE(a_slow_reader_holds_up_the_workers_and_loses_nothing) {
  const test::pipe_ends out;
  group_rig rig{{test::long_enough}, out.writer.get()};
  const std::string script = "seq -f %0100g 20000; echo >>done";
  rig.start_scripts({script, script});
  rig.run_until([&] { return rig.relay.full(); });
  rig.group.wait({}, roster::detail::from_now(std::chrono::milliseconds{50}));
  BOOST_TEST(rig.file("done").empty());
  std::string all;
  rig.run_until([&] {
    for (std::string part; !(part = out.take()).empty();) all += part;
    return all.size() >= std::size_t{40'000} * 105;
  });
  std::map<std::string_view, int> last;
  int faults = 0;
  for (std::string_view rest = all; !rest.empty();) {
    const std::string_view line = roster::detail::take_field(rest, "\n");
    if (roster::detail::parse_index(line.substr(4)) != ++last[line.substr(0, 4)]) ++faults;
  }
  BOOST_TEST(faults == 0);
  BOOST_TEST(last["[0] "] == 20'000);
  BOOST_TEST(last["[1] "] == 20'000);
}

BOOST_AUTO_TEST_CASE(rounds_fail_and_end_though_nobody_reads) {
  const test::pipe_ends out;
  group_rig rig{{test::long_enough}, out.writer.get()};
  rig.start_scripts({"yes $(seq -s. 99)", "await go; echo last words >&2; exit 3"});
  rig.run_until([&] { return rig.relay.full(); });
  rig.folder.write("go", "");
  rig.run_until([&] { return !rig.group.failures().empty(); });
  BOOST_TEST(rig.last_lines() == "last words");
  rig.group.stop();
  rig.finish();

  rig.relay.write(1, std::string(std::size_t{4} << 20U, 'x'));
  rig.run({"echo too much >&2"});
  std::thread reader{[&] { rig.relay.drain({}), rig.folder.write("drained", "yes"); }};
  while (rig.file("drained").empty()) out.take();
  reader.join();
  BOOST_TEST(rig.err() == "[1] last words\n");
  BOOST_TEST(rig.warnings.has("standard error: its reader did not keep up"));
  rig.run({"echo again >&2"});
  BOOST_TEST(rig.err() ==
             "[1] last words\nroster: 9 bytes of output were lost here: its reader did not keep up"
             "\nagain\n");
  BOOST_TEST(roster::detail::starts_with(rig.relay.finish(), "9 bytes of output were lost"));
}

BOOST_AUTO_TEST_CASE(a_closed_standard_output_is_one_warning) {
  test::pipe_ends out;
  out.reader = roster::detail::descriptor{};
  group_rig rig{{test::long_enough}, out.writer.get()};
  rig.run({"seq 500000; echo done >&2"});
  BOOST_TEST(rig.group.succeeded());
  BOOST_TEST(rig.err() == "done\n");
  BOOST_TEST(rig.warnings.text() ==
             "cannot write to standard output: Broken pipe; the job goes on, but its status will "
             "not be 0\n");
  BOOST_TEST(rig.relay.finish() ==
             "3388895 bytes of output were lost: cannot write to standard output: Broken pipe");
}

BOOST_AUTO_TEST_CASE(a_reader_that_is_given_up_on_costs_the_other_stream_nothing) {
  const test::pipe_ends out;
  group_rig rig{{test::long_enough}, out.writer.get()};
  rig.relay.write(1, std::string(200'000, 'x'));
  rig.relay.write(2, "last words\n");
  const std::string report = rig.relay.finish();
  BOOST_TEST(report == std::to_string(200'000 - out.take().size()) +
                           " bytes of output were lost: cannot write to standard output: its "
                           "reader did not keep up");
  BOOST_TEST(rig.err() == "last words\n");
}

BOOST_AUTO_TEST_CASE(writing_resumes_after_a_marked_gap) {
  const test::scratch logs;
  group_rig rig{{test::long_enough, logs.root()}};
  const auto log = [&] { return test::text_of(logs.path("round-1.rank-0.log")); };
  {
    const test::file_size_limit full_disk{6};
    rig.start_scripts({"printf 'one\\ntwo\\nthree\\n'; await go; echo four"});
    rig.run_until([&] { return rig.out() == "one\ntw" && log() == "one\ntw"; });
    BOOST_TEST(rig.group.drain_logs({}));
  }
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(rig.out() ==
             "one\ntw\nroster: 8 bytes of output were lost here: File too large\nfour\n");
  BOOST_TEST(rig.group.drain_logs({}));
  BOOST_TEST(log() == rig.out());
  BOOST_TEST(roster::detail::starts_with(rig.group.finish_logs(), "8 bytes of output were lost"));
}

BOOST_AUTO_TEST_CASE(a_log_that_could_not_be_made_is_made_later) {
  const test::scratch logs;
  group_rig rig{{test::long_enough, logs.path("a")}};
  BOOST_TEST_REQUIRE(::rmdir(logs.path("a").c_str()) == 0);
  rig.start_scripts({"echo lost; await go"});
  rig.run_until([&] { return rig.out() == "lost\n"; });
  BOOST_TEST(rig.group.drain_logs({}));
  BOOST_TEST_REQUIRE(::mkdir(logs.path("a").c_str(), 0700) == 0);
  rig.folder.write("go", "");
  rig.finish();
  BOOST_TEST(rig.group.drain_logs({}));
  BOOST_TEST(test::text_of(logs.path("a/round-1.rank-0.log")) ==
             "roster: 5 bytes of output were lost here: No such file or directory\n");
}

BOOST_AUTO_TEST_CASE(log_lines_keep_their_place_among_the_text) {
  const test::pipe_ends err;
  const auto sink = [&err](log_level, std::string_view line) {
    [[maybe_unused]] const auto count = ::write(err.writer.get(), line.data(), line.size());
  };
  output_relay relay{roster::context{}.with_log(sink), err.writer.get(), err.writer.get()};
  relay.write(2, "one\n");
  relay.log(log_level::debug, "two\n");
  relay.write(1, "\r50%");
  relay.log(log_level::warning, "three\n");
  relay.drain({});
  BOOST_TEST(err.take() == "one\ntwo\n\r50%\nthree\n");
}

BOOST_AUTO_TEST_CASE(a_sink_that_is_stuck_holds_up_neither_drain_nor_the_destructor) {
  const auto released = std::make_shared<std::atomic<bool>>(false);
  const auto calls = std::make_shared<std::atomic<int>>(0);
  {
    output_relay relay{roster::context{}.with_log([released, calls](log_level, std::string_view) {
      ++*calls;
      test::comes_true([&] { return released->load(); });
    })};
    relay.log(log_level::warning, "one");
    relay.log(log_level::warning, "two");
    BOOST_TEST(test::comes_true([&] { return *calls == 1; }));
    relay.drain(roster::context{}.with_timeout(std::chrono::milliseconds{1}));
  }
  *released = true;
  BOOST_TEST(test::comes_true([&] { return calls.use_count() == 1; }));
  BOOST_TEST(*calls == 1);
}

BOOST_AUTO_TEST_CASE(each_rank_and_round_has_a_file_and_none_is_overwritten) {
  const test::scratch logs;
  for (const std::string job : {"one", "two"}) {
    group_rig rig{{test::long_enough, logs.path("a/b/")}};
    auto plans = test::scripts_in(rig.folder, {"echo " + job, "printf oops >&2"});
    plans[1].label = "ps:0";
    plans[1].ranked = false;
    rig.start(plans);
    rig.finish();
    rig.run({"echo again"});
  }
  BOOST_TEST(roster::detail::folder_names(logs.path("a/b")).size() == 6U);
  BOOST_TEST(test::text_of(logs.path("a/b/round-1.rank-0.log")) == "one\n");
  BOOST_TEST(test::text_of(logs.path("a/b/round-1.rank-0.2.log")) == "two\n");
  BOOST_TEST(test::text_of(logs.path("a/b/round-1.ps-0.log")) == "oops");
  BOOST_TEST(test::text_of(logs.path("a/b/round-2.rank-0.log")) == "again\n");
}

BOOST_AUTO_TEST_CASE(a_log_folder_that_cannot_be_used_is_refused_at_once) {
  const test::scratch logs;
  for (const std::string& path : {logs.write("file", ""), logs.path("file/below")}) {
    test::fails(roster::detail::worker_group::open({{}, path}, {}), roster::errc::io,
                {path, "run_options::log_dir"});
  }
}

BOOST_AUTO_TEST_CASE(a_log_that_cannot_grow_is_one_warning) {
  const test::scratch logs;
  const roster::detail::descriptor nowhere{::open("/dev/null", O_WRONLY | O_CLOEXEC)};
  group_rig rig{{test::long_enough, logs.root()}, nowhere.get()};
  {
    const test::file_size_limit full_disk{1000};
    rig.run({"seq 9999", "seq 9999"});
    rig.run({"seq 9999"});
  }
  rig.relay.drain({});
  BOOST_TEST(rig.group.succeeded());
  BOOST_TEST(rig.warnings.has("File too large; the job goes on"));
  BOOST_TEST(std::count(rig.warnings.text().begin(), rig.warnings.text().end(), '\n') == 1);
}

using roster::detail::last_lines_in;

BOOST_AUTO_TEST_CASE(last_lines_give_a_terminal_no_orders) {
  BOOST_TEST(last_lines_in("\x1b[1;31mred\x1b[0m\r\n\n  \n\x1b]0;title\a  at x\tb") ==
             "red\n  at x b");
  BOOST_TEST(last_lines_in("\r10%\r20%\r") == "20%");
  BOOST_TEST(last_lines_in("caf\xc3\xa9 \xc2\x9b \xff\xc3") == "caf\xc3\xa9   ??");
  BOOST_TEST(last_lines_in("cut \x1b[3") == "cut ");
  std::string wide;
  for (int i = 0; i < 9000; ++i) wide += "\xe2\x82\xac";
  const std::string cut = last_lines_in(wide + "end");
  BOOST_TEST((cut.size() <= 2000 && cut.size() > 1990 && roster::detail::is_utf8(cut)));
  BOOST_TEST(cut.substr(0, 3) + cut.substr(cut.size() - 3) == "...end");
}

BOOST_AUTO_TEST_SUITE_END()
