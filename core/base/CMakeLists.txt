tercet_layer(base tercet_proto Threads::Threads m ${CMAKE_DL_LIBS})
