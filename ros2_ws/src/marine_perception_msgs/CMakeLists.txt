cmake_minimum_required(VERSION 3.20)
project(marine_perception_msgs)

set(DEPENDENCIES builtin_interfaces std_msgs geometry_msgs sensor_msgs)
foreach(package IN ITEMS ament_cmake rosidl_default_generators ${DEPENDENCIES})
  find_package(${package} REQUIRED)
endforeach()

file(GLOB MESSAGES CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg)
rosidl_generate_interfaces(${PROJECT_NAME} ${MESSAGES} DEPENDENCIES ${DEPENDENCIES})

ament_export_dependencies(rosidl_default_runtime)
ament_package()
