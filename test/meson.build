executable('almanac', 'almanac.cpp', dependencies: troupe_dep)
executable('drill', 'drill.cpp', dependencies: [troupe_dep, all_parts])
executable('patron', 'patron.cpp', dependencies: [troupe_dep, all_parts])
executable('showcase', 'showcase.cpp', dependencies: troupe_dep)
tally_sources = grpc_sources.process('tally.proto')
executable('tally', 'tally.cpp', tally_sources, dependencies: [troupe_dep, grpc_dep])
subdir('bench')
subdir('fuzz')
subdir('property')

# One binary, since linking is slow. Its main cannot share the precompiled header.
doctest_main = static_library('doctest-main', 'support/main.cpp', dependencies: doctest)
unit_tests = executable('unit',
  'support/live.cpp',
  'support/raw_client.cpp',
  'support/scripted_stage.cpp',
  'runtime/codec_test.cpp',
  'runtime/config_test.cpp',
  'runtime/core_test.cpp',
  'runtime/http_test.cpp',
  'runtime/log_test.cpp',
  'runtime/metrics_test.cpp',
  'runtime/overload_test.cpp',
  'runtime/rpc_frame_test.cpp',
  'runtime/trace_test.cpp',
  'drivers/kafka_test.cpp',
  'drivers/memcache_test.cpp',
  'drivers/redis_test.cpp',
  'drivers/sql_server_test.cpp',
  'drivers/sql_test.cpp',
  'drivers/sqlite_test.cpp',
  'fuzz/corpus_test.cpp',
  'actors/app_test.cpp',
  'actors/component_test.cpp',
  'actors/cron_test.cpp',
  'actors/install_test.cpp',
  'actors/message_test.cpp',
  'actors/plan_test.cpp',
  'actors/reload_test.cpp',
  'actors/restart_test.cpp',
  'actors/rpc_socket_test.cpp',
  'actors/rpc_test.cpp',
  'actors/shutdown_test.cpp',
  'actors/stage_test.cpp',
  'actors/start_test.cpp',
  'actors/work_test.cpp',
  cpp_args: '-DTROUPE_TEST_FOLDER="@0@"'.format(meson.current_source_dir()),
  cpp_pch: 'pch/tests.hpp',
  link_with: doctest_main,
  override_options: 'optimization=0',
  dependencies: [stage_dep, all_parts, fuzz_targets, doctest])
test('unit', unit_tests, timeout: 300)
