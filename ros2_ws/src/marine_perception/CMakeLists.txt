cmake_minimum_required(VERSION 3.20)
project(marine_perception NONE)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)

# The real path, so that this folder can be linked into another workspace.
file(REAL_PATH "${CMAKE_CURRENT_SOURCE_DIR}" HERE)
cmake_path(SET REPOSITORY NORMALIZE "${HERE}/../../..")
if(NOT EXISTS "${REPOSITORY}/src/marine_perception/pipeline.py")
  message(FATAL_ERROR "This package is not self-contained: clone the whole repository, and link to this folder.")
endif()

ament_python_install_package(${PROJECT_NAME} PACKAGE_DIR "${REPOSITORY}/src/marine_perception")
foreach(folder IN ITEMS demo launch models params)
  install(DIRECTORY "${REPOSITORY}/${folder}" DESTINATION share/${PROJECT_NAME} PATTERN __pycache__ EXCLUDE)
endforeach()
# The build files with which tf2_msgs and velodyne_msgs are declared where they are not installed.
install(FILES "${HERE}/../${PROJECT_NAME}_msgs/CMakeLists.txt" "${HERE}/../${PROJECT_NAME}_msgs/package.xml"
        DESTINATION share/${PROJECT_NAME}/ros2_ws/src/${PROJECT_NAME}_msgs)

set(STAGES ingest segmentation partner_id sway_correction link dual_view ship_detector buoy_segmenter tracker)
foreach(executable IN ITEMS ${STAGES} vessel outputs health velodyne shore replay recorder)
  install(PROGRAMS scripts/node DESTINATION lib/${PROJECT_NAME} RENAME ${executable})
endforeach()
install(PROGRAMS scripts/marine-perception DESTINATION bin)

if(BUILD_TESTING)
  find_package(launch_testing_ament_cmake QUIET)
  if(launch_testing_ament_cmake_FOUND)
    add_launch_test(test/replay_launch_test.py TIMEOUT 600)
    add_launch_test(test/live_launch_test.py TIMEOUT 600)
  endif()
endif()

ament_package()
