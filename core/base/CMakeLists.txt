# Only the headers of ZeroMQ: it is loaded when it is first needed.
pkg_check_modules(ZMQ REQUIRED libzmq)
tercet_layer(base tercet_proto Threads::Threads m ${CMAKE_DL_LIBS})
target_include_directories(tercet_base SYSTEM PUBLIC ${ZMQ_INCLUDEDIR})
