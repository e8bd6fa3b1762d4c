#include <troupe/messages.hpp>
#include <troupe/test/stage.hpp>
#include <troupe/troupe.hpp>

#include <caf/all.hpp>
#include <doctest/doctest.h>
