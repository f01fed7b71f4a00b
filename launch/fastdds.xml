<?xml version="1.0" encoding="UTF-8"?>
<!-- Fast DDS for large clouds, on this machine only.

     It has no shared memory. That segment belongs to the publisher, and a driver's default of 512 KiB holds not one
     organised cloud, whatever the reader sets. With UDP the buffer is the reader's, so drivers need no setting. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>loopback</transport_id>
      <type>UDPv4</type>
      <!-- Two clouds of a 128-beam LiDAR. Linux grants no more than net.core.rmem_max. -->
      <receiveBufferSize>16777216</receiveBufferSize>
      <interfaceWhiteList>
        <address>127.0.0.1</address>
      </interfaceWhiteList>
      <!-- With no multicast, discovery tries the ports of this many processes. -->
      <maxInitialPeersRange>64</maxInitialPeersRange>
    </transport_descriptor>
  </transport_descriptors>

  <participant profile_name="marine_perception" is_default_profile="true">
    <rtps>
      <useBuiltinTransports>false</useBuiltinTransports>
      <userTransports>
        <transport_id>loopback</transport_id>
      </userTransports>
      <builtin>
        <metatrafficUnicastLocatorList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </metatrafficUnicastLocatorList>
        <initialPeersList>
          <locator><udpv4><address>127.0.0.1</address></udpv4></locator>
        </initialPeersList>
        <discovery_config>
          <!-- A program with default settings learns of us only from these announcements. -->
          <leaseAnnouncement><sec>0</sec><nanosec>500000000</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>

  <data_writer profile_name="quick_repair" is_default_profile="true">
    <!-- By default, the lost end of a reliable cloud would be sent again only after 3 s. -->
    <times>
      <heartbeatPeriod><sec>0</sec><nanosec>50000000</nanosec></heartbeatPeriod>
    </times>
    <historyMemoryPolicy>PREALLOCATED_WITH_REALLOC</historyMemoryPolicy>
  </data_writer>
</profiles>
